import { Catalog } from '../../../src/catalog/catalog.js'
import { SnapshotFiles } from '../../../src/catalog/snapshot-files.js'
import type { MemoryFileSystem } from '../../../src/fs/memory.js'
import { isHFile, regionDirectory, regionDirectoryOf } from '../../../src/region/layout.js'
import { openManifest } from '../../../src/region/manifest.js'
import { type Scheduler, Violation } from '../world/scheduler.js'
import { ROOT, type Storage } from '../world/storage.js'

/** What the catalog on the disk refers to. No event runs while this reads, so it sees one moment. */
export async function takeInventory(disk: MemoryFileSystem) {
  const { tables = [], snapshots = [] } = (await Catalog.read(disk, ROOT))?.contents ?? {}
  const regions: { id: number; folder: string; owner: string | undefined }[] = []
  const hfiles = new Set<string>()
  for (const entry of tables) {
    for (const { id } of entry.regions) {
      const folder = regionDirectory(entry.table, id)
      const [, { owner, files }] = await openManifest(disk, `${ROOT}/${folder}`)
      regions.push({ id, folder, owner })
      for (const { path } of files) hfiles.add(path)
    }
  }
  for (const { id } of snapshots) {
    for (const { contents } of (await new SnapshotFiles(disk, ROOT).get(id)).regions)
      for (const { path } of contents.files) hfiles.add(path)
  }
  return { regions, hfiles, snapshotIds: snapshots.map(({ id }) => id) }
}

export type Inventory = Awaited<ReturnType<typeof takeInventory>>

function pathsOn(disk: MemoryFileSystem) {
  return disk.paths().map((path) => path.slice(ROOT.length + 1))
}

export async function checkNeededFiles(disk: MemoryFileSystem) {
  const { hfiles } = await takeInventory(disk)
  for (const path of hfiles) {
    await disk.open(`${ROOT}/${path}`).catch(() => {
      throw new Violation('needed file deleted', path)
    })
  }
}

/** Looks after each removal but those of old edits and of logs, whose loss shows as lost writes. */
export function watchRemovals(scheduler: Scheduler, storage: Storage) {
  storage.observers.push(({ name, path }) => {
    if (name === 'remove' && /\/(data|snapshots)\//.test(path) && !path.includes('.manifest'))
      checkNeededFiles(storage.disk).catch(scheduler.fail)
  })
}

/** A file that a cluster at rest should have removed. */
export function findGarbage(disk: MemoryFileSystem, inventory: Inventory, serverIds: string[]) {
  const { regions, hfiles, snapshotIds } = inventory
  const folders = new Set([
    ...regions.map(({ folder }) => folder),
    ...Array.from(hfiles, regionDirectoryOf),
  ])
  return pathsOn(disk).find((path) => {
    const [top, name] = path.split('/') as [string, string]
    if (top === 'wal' || top === 'members') return !serverIds.includes(name)
    if (top === 'snapshots') return !snapshotIds.includes(Number(name))
    if (top !== 'data') return false
    return isHFile(path) ? !hfiles.has(path) : !folders.has(regionDirectoryOf(path))
  })
}
