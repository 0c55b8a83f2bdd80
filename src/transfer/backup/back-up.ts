import type { Database } from '../../client/database.js'
import { claimFolder } from '../../coordination/folder-claim.js'
import type { FileSystem } from '../../fs/file-system.js'
import { hasCode, StateError } from '../../model/errors.js'
import { checkTableName } from '../../model/names.js'
import { filesOf, type SnapshotImage, type TableImage } from '../../region/image.js'
import { counted, type OnProgress } from '../progress.js'
import { BackupFolder } from './backup-folder.js'
import { FileCopier } from './file-copier.js'

export interface BackupOptions {
  /** Only these, and no snapshots. */
  readonly tables?: readonly string[] | undefined
  /** How many backups of the same tables the folder keeps, this one included. The default is all. */
  readonly keep?: number | undefined
  readonly signal?: AbortSignal | undefined
  readonly onProgress?: OnProgress | undefined
}

export interface BackupSummary {
  readonly number: number
  readonly tableCount: number
  readonly snapshotCount: number
  readonly fileCount: number
  readonly copiedFiles: number
  readonly copiedBytes: number
}

/** The snapshots that backups take are named for their folder, so that the next one finds what is left. */
const TAKEN_BY_BACKUP = /^backup\.[0-9a-f]{16}\.\d+$/

/** Adds a backup of a running store to the folder at `root`, and copies only the files that it lacks. */
export async function backUp(
  db: Database,
  fs: FileSystem,
  root: string,
  options: BackupOptions = {},
): Promise<BackupSummary> {
  const { storeId } = await db.status({ signal: options.signal })
  const folder = await BackupFolder.openFor(fs, root, storeId)
  const release = fs.lockFolder(root) === undefined ? async () => {} : await claimFolder(root)
  if (!release) throw new StateError('LOCKED', `Another backup to ${root} is under way`)
  try {
    const run = new BackupRun(db, folder, `backup.${(await folder.label()).folderId}.`, options)
    await run.dropSnapshots()
    // After a failure they stay until the next backup, if the store cannot be reached.
    const summary = await run.copy().catch(async (error: unknown) => {
      await run.dropSnapshots().catch(() => {})
      throw error
    })
    await run.dropSnapshots()
    if (options.keep !== undefined) await folder.keepOnly(options.keep)
    return summary
  } finally {
    await release()
  }
}

class BackupRun {
  constructor(
    private readonly db: Database,
    private readonly folder: BackupFolder,
    /** Of the snapshots that it takes. */
    private readonly prefix: string,
    private readonly options: BackupOptions,
  ) {}

  async copy(): Promise<BackupSummary> {
    const { db, folder } = this
    const { signal, onProgress } = this.options
    const createdAtMs = Date.now()
    const selection =
      this.options.tables && [...new Set(this.options.tables.map(checkTableName))].sort()
    const taken = await this.snapshotTables(selection)
    const existing = selection ? [] : await this.readUsersSnapshots()
    const namespaces = await db.listNamespaces({ signal })

    const trusted = await this.trustedFiles()
    const totalBytes = bytesBeyond(trusted, [...taken.values(), ...existing])
    const copier: FileCopier = new FileCopier(folder.fs, folder.root, trusted, () =>
      onProgress?.({
        bytes: copier.copiedBytes,
        totalBytes,
        note: counted(copier.copiedFiles, 'file'),
      }),
    )
    for (const [name, image] of taken) await this.copyFiles(copier, name, image)
    const snapshots: SnapshotImage[] = []
    for (const image of existing) {
      await this.copyFiles(copier, image.name, image).then(
        () => snapshots.push(image),
        unlessDeleted,
      )
    }

    const { fileBytes, copiedFiles, copiedBytes } = copier
    const tables = [...taken.values()]
    const number = await folder.add({
      createdAtMs,
      selection,
      namespaces,
      tables,
      snapshots,
      fileBytes,
    })
    const fileCount = filesOf([...tables, ...snapshots]).size
    return {
      number,
      tableCount: tables.length,
      snapshotCount: snapshots.length,
      fileCount,
      copiedFiles,
      copiedBytes,
    }
  }

  async dropSnapshots(): Promise<void> {
    for (const { name } of await this.db.listSnapshots()) {
      if (name.startsWith(this.prefix)) await this.db.deleteSnapshot(name)
    }
  }

  /** Those of the latest backup. If it is damaged, each file is checked instead. */
  private async trustedFiles(): Promise<Readonly<Record<string, number>>> {
    const latest = (await this.folder.numbers()).at(-1)
    try {
      return latest === undefined ? {} : (await this.folder.read(latest)).fileBytes
    } catch (error) {
      if (hasCode(error, 'CORRUPT')) return {}
      throw error
    }
  }

  /** All are taken before anything is copied, so that they are close in time. */
  private async snapshotTables(
    selection: readonly string[] | undefined,
  ): Promise<Map<string, TableImage>> {
    const { db } = this
    const { signal } = this.options
    const taken = new Map<string, TableImage>()
    for (const table of selection ?? (await db.listTables({ signal }))) {
      const name = `${this.prefix}${taken.size}`
      signal?.throwIfAborted()
      try {
        // It is not cut short, or it might be made after the clean-up.
        await db.createSnapshot(table, name)
      } catch (error) {
        if (!selection && hasCode(error, 'TABLE_NOT_FOUND')) continue
        throw error
      }
      taken.set(name, await this.read(name))
    }
    return taken
  }

  private async readUsersSnapshots(): Promise<SnapshotImage[]> {
    const images: SnapshotImage[] = []
    for (const { name, createdAtMs } of await this.db.listSnapshots()) {
      if (TAKEN_BY_BACKUP.test(name)) continue
      await this.read(name).then(
        (image) => images.push({ ...image, name, createdAtMs }),
        unlessDeleted,
      )
    }
    return images
  }

  private read(snapshot: string): Promise<TableImage> {
    return this.db.askMaster('read', this.options.signal, (master) => master.readSnapshot(snapshot))
  }

  private async copyFiles(copier: FileCopier, snapshot: string, image: TableImage): Promise<void> {
    for (const path of filesOf([image])) {
      await copier.ensure(path, (offset) =>
        this.db.askMaster('read', this.options.signal, (master) =>
          master.readSnapshotFile(snapshot, path, offset),
        ),
      )
    }
  }
}

/** A snapshot that its owner deletes meanwhile is left out. */
function unlessDeleted(error: unknown): void {
  if (!hasCode(error, 'SNAPSHOT_NOT_FOUND')) throw error
}

/** An estimate. */
function bytesBeyond(
  known: Readonly<Record<string, number>>,
  images: readonly TableImage[],
): number {
  const bytes = new Map<string, number>()
  for (const { contents, startRow } of images.flatMap(({ regions }) => regions)) {
    for (const { path, sizeBytes } of contents.files) {
      if (known[path] === undefined)
        bytes.set(`${path} ${Buffer.from(startRow).toString('hex')}`, sizeBytes)
    }
  }
  return [...bytes.values()].reduce((sum, each) => sum + each, 0)
}
