import { basename } from 'node:path/posix'
import type { Catalog } from '../catalog/catalog.js'
import type { FileSystem } from '../fs/file-system.js'
import { mapConcurrently } from '../model/concurrency.js'
import { CorruptionError } from '../model/errors.js'
import { DATA_DIRECTORY, isHFile, WAL_DIRECTORY } from '../region/layout.js'

const NAMED_FOLDER = /^\w+-\d+$/
const REGION_FOLDER = /^\d+$/
const SERVER_FOLDER = /^[0-9a-f]{16}$/
export const FOLDERS_AT_ONCE = 8

/** What lies in a store's folder, whether or not anything refers to it. Paths are from the root. */
export class Folders {
  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
  ) {}

  logs(): Promise<string[]> {
    return this.within(WAL_DIRECTORY, SERVER_FOLDER)
  }

  async regions(): Promise<string[]> {
    const tables = await this.within(DATA_DIRECTORY, NAMED_FOLDER)
    return (
      await mapConcurrently(tables, FOLDERS_AT_ONCE, (table) => this.within(table, REGION_FOLDER))
    ).flat()
  }

  async hfilesIn(regionFolder: string): Promise<string[]> {
    const paths: string[] = []
    for (const family of await this.within(regionFolder, NAMED_FOLDER)) {
      for (const { name } of await this.fs.list(`${this.root}/${family}`)) {
        if (isHFile(`${family}/${name}`)) paths.push(`${family}/${name}`)
      }
    }
    return paths
  }

  /**
   * Ids are committed before anything is stored under them. So a higher one means that the catalog
   * was copied or restored without its data, and a sweep would take the newer tables for garbage.
   */
  async findNewerThan(catalog: Catalog): Promise<CorruptionError | undefined> {
    const newer = (await this.regions()).find(
      (folder) => !catalog.hasGivenOut(Number(basename(folder))),
    )
    if (newer === undefined) return undefined
    const message = `${this.root}/${newer} is newer than the catalog. Restore the whole store from one moment.`
    return new CorruptionError('CORRUPT', message)
  }

  /** Only those named as we name them: anything else is not ours to delete. */
  private async within(parent: string, form: RegExp): Promise<string[]> {
    const entries = await this.fs.list(`${this.root}/${parent}`)
    return entries
      .filter(({ name, isDirectory }) => isDirectory && form.test(name))
      .map(({ name }) => `${parent}/${name}`)
  }
}
