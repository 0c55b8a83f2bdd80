import type { Database } from '../../client/database.js'
import { checkHFile } from '../../hfile/check.js'
import { hasCode, invalid, StateError, toError } from '../../model/errors.js'
import { checkTableName, namespaceOf } from '../../model/names.js'
import type { StoreImage } from '../../region/image.js'
import { FILE_PART_BYTES, type FilePart } from '../../rpc/services.js'
import { formatBytes, type OnProgress } from '../progress.js'
import { type Backup, type BackupFolder, filesOfBackup } from './backup-folder.js'

export interface RestoreChoice {
  /** The default is the latest that has those tables, or else the latest of the whole store. */
  readonly number?: number | undefined
  /** Only these, and no snapshots. */
  readonly tables?: readonly string[] | undefined
  /** A new name for the only table. */
  readonly as?: string | undefined
}

export interface RestoreOptions {
  readonly signal?: AbortSignal | undefined
  readonly onProgress?: OnProgress | undefined
}

/** The part of a backup that is to be restored. */
export async function chooseFrom(
  folder: BackupFolder,
  choice: RestoreChoice = {},
): Promise<Backup & { number: number }> {
  const numbers = await folder.numbers()
  const { as: newName } = choice
  const number = choice.number ?? (await latestWith(folder, choice.tables)) ?? numbers.at(-1)
  if (number === undefined) throw invalid(`No backup to ${folder.root} has finished`)
  if (!numbers.includes(number)) {
    throw invalid(`${folder.root} has no backup ${number}, only: ${numbers.join(', ')}`)
  }
  const backup = { ...(await folder.read(number)), number }
  if (newName !== undefined && choice.tables?.length !== 1) throw invalid('--as needs one --table')
  if (!choice.tables) return backup

  const tables = Array.from(new Set(choice.tables.map(checkTableName)), (name) => {
    const image = backup.tables.find(({ table }) => table.name === name)
    const known = backup.tables.map(({ table }) => table.name).join(', ')
    if (!image) throw invalid(`Backup ${number} has no table ${name}, only: ${known}`)
    return { ...image, table: { ...image.table, name: checkTableName(newName ?? name) } }
  })
  const namespaces = backup.namespaces.filter(({ name }) =>
    tables.some(({ table }) => namespaceOf(table.name) === name),
  )
  return { ...backup, namespaces, tables, snapshots: [] }
}

async function latestWith(
  folder: BackupFolder,
  names: readonly string[] | undefined,
): Promise<number | undefined> {
  for (const number of (await folder.numbers()).reverse()) {
    const { selection, tables } = await folder.read(number)
    const has = (name: string): boolean =>
      tables.some(({ table }) => table.name === checkTableName(name))
    if (names ? names.every(has) : selection === undefined) return number
  }
  return undefined
}

/** Adds a backup's tables and snapshots to a store, all at once or not at all. It replaces nothing. Returns the bytes sent. */
export async function restore(
  db: Database,
  folder: BackupFolder,
  backup: Backup,
  { signal, onProgress }: RestoreOptions = {},
): Promise<number> {
  const { namespaces, tables, snapshots, fileBytes } = backup
  const paths = [...filesOfBackup(backup)]
  const totalBytes = paths.reduce((sum, path) => sum + fileBytes[path]!, 0)
  let checkedBytes = 0
  for (const path of paths) {
    signal?.throwIfAborted()
    checkedBytes += await checkHFile(folder.fs, `${folder.root}/${path}`)
    onProgress?.({ bytes: 0, totalBytes, note: `${formatBytes(checkedBytes)} checked` })
  }
  const id = await start(db, { namespaces, tables, snapshots }, signal)
  let bytes = 0
  try {
    for (const path of paths) {
      for await (const part of partsOf(folder, path)) {
        signal?.throwIfAborted()
        await db.askMaster('once', undefined, (master) => master.addToRestore(id, path, part))
        onProgress?.({ bytes: (bytes += part.bytes.length), totalBytes })
      }
    }
  } catch (error) {
    await db.askMaster('once', undefined, (master) => master.endRestore(id, false)).catch(() => {})
    throw error
  }
  await db.askMaster('once', undefined, (master) => master.endRestore(id, true))
  return bytes
}

function start(db: Database, image: StoreImage, signal: AbortSignal | undefined): Promise<string> {
  return db
    .askMaster('repeatable', signal, (master) => master.startRestore(image))
    .catch((error: unknown) => {
      if (!hasCode(error, 'TABLE_EXISTS')) throw error
      const remedy =
        'A restore replaces nothing: drop the table first, or give --table, perhaps with --as.'
      throw new StateError('TABLE_EXISTS', `${toError(error).message}. ${remedy}`)
    })
}

async function* partsOf({ fs, root }: BackupFolder, path: string): AsyncGenerator<FilePart> {
  const file = await fs.open(`${root}/${path}`)
  try {
    for (let offset = 0; offset < file.size; offset += FILE_PART_BYTES) {
      const bytes = Buffer.allocUnsafeSlow(Math.min(file.size - offset, FILE_PART_BYTES))
      await file.read(bytes, offset)
      yield { bytes, fileBytes: file.size }
    }
  } finally {
    await file.close()
  }
}
