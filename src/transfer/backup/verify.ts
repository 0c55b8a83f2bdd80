import type { FileSystem } from '../../fs/file-system.js'
import { type OnVerified, Verification } from '../../master/verification.js'
import type { Verdict } from '../../rpc/services.js'
import { BackupFolder } from './backup-folder.js'

/** Checks that every backup in a folder could be restored. */
export async function verifyBackups(
  fs: FileSystem,
  root: string,
  onVerified?: OnVerified,
): Promise<Verdict> {
  const verification = new Verification(fs, root, onVerified)
  const folder = await BackupFolder.open(fs, root)
  await verification.attempt(folder.label())
  const numbers = await folder.numbers()
  if (numbers.length === 0) verification.problems.add(`No backup to ${root} has finished`)
  for (const number of numbers) {
    const backup = await verification.attempt(folder.read(number))
    const images = backup ? [...backup.tables, ...backup.snapshots] : []
    for (const image of images)
      verification.checkBounds(`table ${image.table.name} in backup ${number}`, image)
    await verification.checkFiles(images)
  }
  return verification.verdict
}
