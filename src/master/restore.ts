import { basename, dirname } from 'node:path/posix'
import type { FileSystem, WritableFile } from '../fs/file-system.js'
import { show } from '../model/check.js'
import type { FamilyDescriptor } from '../model/descriptors.js'
import { invalid } from '../model/errors.js'
import { checkTableName } from '../model/names.js'
import { changeAttributes, newTable, optionsOf } from '../model/table-options.js'
import type { RegionPlan, StoreImage, TableImage } from '../region/image.js'
import { hfilePath, restoreDirectory } from '../region/layout.js'
import type { FileReference } from '../region/manifest.js'
import type { FilePart } from '../rpc/services.js'
import type { Sweeper } from './sweeper.js'

interface Arriving {
  readonly path: string
  readonly file: WritableFile
  bytes: number
}

/** A backup's image under ids and paths of this store, and its files as they arrive. One call at a time. */
export class Restore {
  readonly image: StoreImage
  /** Set before the catalog edit that would refer to its files. */
  mayBeApplied = false
  private readonly folder: string
  /** The new path of each file that is yet to arrive whole, by its path in the backup. */
  private readonly awaited = new Map<string, string>()
  private arriving: Arriving | undefined = undefined
  private letGo = (): void => {}

  /** The caller commits the ids that this takes. */
  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    { namespaces, tables, snapshots }: StoreImage,
    private readonly newId: () => number,
  ) {
    this.folder = restoreDirectory(newId())
    this.image = {
      namespaces: namespaces.map(({ name, attributes }) => ({
        name,
        attributes: changeAttributes('attributes', attributes, {}),
      })),
      tables: tables.map((image) => this.renumber(image)),
      snapshots: snapshots.map((image) => ({ ...image, ...this.renumber(image) })),
    }
  }

  /** Keeps the files from the sweeper until `discard`. */
  holdFiles(sweeper: Sweeper): void {
    this.letGo = sweeper.hold([...this.awaited.values()])
  }

  async add(path: string, { bytes, fileBytes }: FilePart): Promise<void> {
    const target = this.awaited.get(path)
    if (target === undefined || path !== (this.arriving?.path ?? path)) {
      throw invalid(`The restore does not expect a part of ${show(path)}`)
    }
    const arriving = (this.arriving ??= {
      path,
      file: await this.fs.create(`${this.root}/${target}`, 'table'),
      bytes: 0,
    })
    await arriving.file.append(bytes)
    if ((arriving.bytes += bytes.length) < fileBytes) return
    await arriving.file.sync()
    this.arriving = undefined
    await arriving.file.close()
    this.awaited.delete(path)
  }

  checkWhole(): void {
    for (const path of this.awaited.keys()) throw invalid(`The restore still lacks ${show(path)}`)
  }

  /** It removes the files itself, since on a full disk a sweep might never come. */
  async discard(): Promise<void> {
    await this.arriving?.file.close().catch(() => {})
    if (!this.mayBeApplied)
      await this.fs.remove(`${this.root}/${dirname(this.folder)}`).catch(() => {})
    this.letGo()
  }

  private renumber({ table: old, regions }: TableImage): TableImage {
    const table = {
      ...newTable(checkTableName(old.name), optionsOf(old), this.newId),
      enabled: old.enabled,
    }
    const families = new Map(
      old.families.map(({ id, name }) => [id, table.families.find((each) => each.name === name)!]),
    )
    const move = (file: FileReference): FileReference => {
      const family = families.get(file.familyId)
      if (!family) throw invalid(`${show(file.path)} belongs to no family of table ${table.name}`)
      return { ...file, familyId: family.id, path: this.newPathOf(file.path, family) }
    }
    const plan = ({ contents, ...range }: RegionPlan): RegionPlan => ({
      ...range,
      contents: { ...contents, files: contents.files.map(move) },
    })
    return { table, regions: regions.map(plan) }
  }

  /** Regions, tables and snapshots that shared a file go on sharing it. */
  private newPathOf(path: string, family: FamilyDescriptor): string {
    if (!this.awaited.has(path))
      this.awaited.set(path, hfilePath(this.folder, family, basename(path)))
    return this.awaited.get(path)!
  }
}
