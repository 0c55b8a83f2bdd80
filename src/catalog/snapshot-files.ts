import type { FileSystem } from '../fs/file-system.js'
import { encodeValue, readValue } from '../fs/stored-value.js'
import type { TableDescriptor } from '../model/descriptors.js'
import { assert } from '../model/errors.js'
import type { KeyRange } from '../model/key-range.js'
import type { RegionContents } from '../region/manifest.js'

const SNAPSHOT_FORMAT = { magic: 'WSNP', version: 1 }

/** A region that is yet to be made. */
export interface RegionPlan extends KeyRange {
  readonly contents: RegionContents
}

export interface SnapshotContents {
  readonly table: TableDescriptor
  readonly regions: readonly RegionPlan[]
}

/** What each snapshot refers to, in `snapshots/<id>`. One counts only while the catalog lists it. */
export class SnapshotFiles {
  private readonly directory: string
  private readonly read = new Map<number, SnapshotContents>()

  constructor(
    private readonly fs: FileSystem,
    root: string,
  ) {
    this.directory = `${root}/snapshots`
  }

  async put(id: number, contents: SnapshotContents): Promise<void> {
    const isNew = await this.fs.createIfAbsent(
      `${this.directory}/${id}`,
      encodeValue(SNAPSHOT_FORMAT, contents),
    )
    assert(isNew, 'snapshot ids are never used twice')
  }

  async get(id: number): Promise<SnapshotContents> {
    const contents =
      this.read.get(id) ??
      (await readValue<SnapshotContents>(this.fs, `${this.directory}/${id}`, SNAPSHOT_FORMAT))
    this.read.set(id, contents)
    return contents
  }

  /** With those that the catalog does not list. */
  async storedIds(): Promise<number[]> {
    const entries = await this.fs.list(this.directory)
    return entries.filter(({ name }) => /^\d+$/.test(name)).map(({ name }) => Number(name))
  }

  remove(id: number): Promise<void> {
    this.read.delete(id)
    return this.fs.remove(`${this.directory}/${id}`)
  }
}
