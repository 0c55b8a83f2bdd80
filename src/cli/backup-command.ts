import { resolve } from 'node:path'
import { LocalFileSystem } from '../fs/local.js'
import { safeLine } from '../shell/output/escape.js'
import { backUp } from '../transfer/backup/back-up.js'
import { BackupFolder } from '../transfer/backup/backup-folder.js'
import { chooseFrom, restore } from '../transfer/backup/restore.js'
import { counted, formatBytes } from '../transfer/progress.js'
import { existingStore } from './existing-store.js'
import { runTransfer } from './run-transfer.js'
import { checkFolderPath } from './settings.js'
import type { StoreFlags } from './store-flags.js'

export interface BackupFlags extends StoreFlags {
  readonly table?: string[]
  readonly keep?: number
}

export interface RestoreFlags extends StoreFlags {
  readonly list?: boolean
  readonly backup?: number
  readonly table?: string[]
  readonly as?: string
}

function rootOf(folder: string): string {
  return resolve(checkFolderPath('The folder of backups', folder))
}

function contents(tableCount: number, snapshotCount: number): string {
  const snapshots = snapshotCount > 0 ? ` and ${counted(snapshotCount, 'snapshot')}` : ''
  return `${counted(tableCount, 'table')}${snapshots}`
}

export async function runBackup(folder: string, flags: BackupFlags): Promise<number> {
  const root = rootOf(folder)
  if (flags.connect === undefined) await existingStore(flags.data)
  const ifInterrupted = 'The backup was interrupted. Run it again to complete it.'
  return runTransfer(flags, ifInterrupted, async ({ db, signal, onProgress, say }) => {
    const options = { tables: flags.table, keep: flags.keep, signal, onProgress }
    const done = await backUp(db, new LocalFileSystem(), root, options)
    const copied = `${done.copiedFiles} of ${counted(done.fileCount, 'file')}, ${formatBytes(done.copiedBytes)}`
    say(
      `Backup ${done.number} has ${contents(done.tableCount, done.snapshotCount)}. Copied ${copied}.`,
    )
    return 0
  })
}

export async function runRestore(from: string, flags: RestoreFlags): Promise<number> {
  const folder = await BackupFolder.open(new LocalFileSystem(), rootOf(from))
  if (flags.list) return list(folder)
  const backup = await chooseFrom(folder, {
    number: flags.backup,
    tables: flags.table,
    as: flags.as,
  })
  const ifInterrupted = 'The restore was interrupted. Run it again.'
  return runTransfer(flags, ifInterrupted, async ({ db, signal, onProgress, say }) => {
    const bytes = await restore(db, folder, backup, { signal, onProgress })
    const what = contents(backup.tables.length, backup.snapshots.length)
    const when = new Date(backup.createdAtMs).toISOString()
    say(`Restored ${what}, ${formatBytes(bytes)}, from backup ${backup.number} of ${when}.`)
    return 0
  })
}

async function list(folder: BackupFolder): Promise<number> {
  for (const number of await folder.numbers()) {
    const { createdAtMs, tables, fileBytes } = await folder.read(number)
    const bytes = Object.values(fileBytes).reduce((sum, each) => sum + each, 0)
    const names = tables.map(({ table }) => table.name).join(' ')
    const fields = [
      number,
      new Date(createdAtMs).toISOString(),
      formatBytes(bytes),
      safeLine(names),
    ]
    process.stdout.write(`${fields.join('\t')}\n`)
  }
  return 0
}
