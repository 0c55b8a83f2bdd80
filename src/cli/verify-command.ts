import { resolve } from 'node:path'
import { LocalFileSystem } from '../fs/local.js'
import { type OnVerified, verifyStore } from '../master/verification.js'
import type { Verdict } from '../rpc/services.js'
import { safeLine } from '../shell/output/escape.js'
import { BackupFolder } from '../transfer/backup/backup-folder.js'
import { verifyBackups } from '../transfer/backup/verify.js'
import { counted, formatBytes, ProgressBar } from '../transfer/progress.js'
import { checkFolderPath } from './settings.js'
import { openStore, type StoreFlags } from './store-flags.js'

async function verifyFolder(data: string): Promise<Verdict> {
  const fs = new LocalFileSystem()
  const root = resolve(checkFolderPath('--data', data))
  const bar = new ProgressBar(process.stderr)
  const onVerified: OnVerified = ({ bytes, fileCount }) =>
    bar.update({ bytes, note: counted(fileCount, 'file') })
  const verify = (await BackupFolder.isAt(fs, root)) ? verifyBackups : verifyStore
  return verify(fs, root, onVerified).finally(() => bar.stop())
}

async function verifyRemotely(flags: StoreFlags): Promise<Verdict> {
  const db = await openStore(flags)
  return db
    .askMaster('repeatable', undefined, (master) => master.verify())
    .finally(() => db.close())
}

/** Resolves with the exit status. */
export async function runVerify(flags: StoreFlags): Promise<number> {
  const { fileCount, bytes, problems } = await (flags.connect === undefined
    ? verifyFolder(flags.data)
    : verifyRemotely(flags))
  const found = problems.length === 0 ? 'No problems' : counted(problems.length, 'problem')
  const lines = [
    ...problems,
    `${found}, and ${counted(fileCount, 'sound HFile')} of ${formatBytes(bytes)}.`,
  ]
  process.stdout.write(lines.map((line) => `${safeLine(line)}\n`).join(''))
  return problems.length === 0 ? 0 : 1
}
