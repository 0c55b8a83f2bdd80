import type { FileSystem } from '../fs/file-system.js'
import { encodeValue, readValue } from '../fs/stored-value.js'
import { assert } from '../model/errors.js'
import type { TableImage } from '../region/image.js'

const SNAPSHOT_FORMAT = { magic: 'WSNP', version: 1 }

/** What each snapshot refers to, in `snapshots/<id>`. One counts only while the catalog lists it. */
export class SnapshotFiles {
  private readonly directory: string
  private readonly read = new Map<number, TableImage>()

  constructor(
    private readonly fs: FileSystem,
    root: string,
  ) {
    this.directory = `${root}/snapshots`
  }

  async put(id: number, contents: TableImage): Promise<void> {
    const isNew = await this.fs.createIfAbsent(
      `${this.directory}/${id}`,
      encodeValue(SNAPSHOT_FORMAT, contents),
    )
    assert(isNew, 'snapshot ids are never used twice')
  }

  async get(id: number): Promise<TableImage> {
    const contents =
      this.read.get(id) ??
      (await readValue<TableImage>(this.fs, `${this.directory}/${id}`, SNAPSHOT_FORMAT))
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
