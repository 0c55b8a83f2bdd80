import { namesThatCount } from '../../fs/empty-folder.js'
import type { FileSystem } from '../../fs/file-system.js'
import { encodeValue, readValue } from '../../fs/stored-value.js'
import { Folders } from '../../master/folders.js'
import { show } from '../../model/check.js'
import { randomId, systemRandom } from '../../model/environment.js'
import { invalid } from '../../model/errors.js'
import { filesOf, type StoreImage } from '../../region/image.js'

/*
 * A folder of backups of one store:
 *
 *   windrow-backup     whose they are
 *   backups/<number>   each finished backup: schemas, and references to HFiles
 *   data/...           the HFiles, under their paths in the store; backups share them
 */
const LABEL = 'windrow-backup'
const LABEL_FORMAT = { magic: 'WBKF', version: 1 }
const BACKUP_FORMAT = { magic: 'WBAK', version: 1 }

interface Label {
  readonly folderId: string
  readonly storeId: string
}

export interface Backup extends StoreImage {
  readonly createdAtMs: number
  /** The tables that were asked for, sorted. Undefined is the whole store. */
  readonly selection: readonly string[] | undefined
  /** By path. */
  readonly fileBytes: Readonly<Record<string, number>>
}

export function filesOfBackup({ tables, snapshots }: StoreImage): Set<string> {
  return filesOf([...tables, ...snapshots])
}

export class BackupFolder {
  private constructor(
    readonly fs: FileSystem,
    readonly root: string,
  ) {}

  static async isAt(fs: FileSystem, root: string): Promise<boolean> {
    return (await fs.list(root)).some(({ name }) => name === LABEL)
  }

  static async open(fs: FileSystem, root: string): Promise<BackupFolder> {
    if (!(await BackupFolder.isAt(fs, root))) throw invalid(`${root} holds no Windrow backup`)
    return new BackupFolder(fs, root)
  }

  /** Fails, having touched nothing, unless the folder is empty or has that store's backups. */
  static async openFor(fs: FileSystem, root: string, storeId: string): Promise<BackupFolder> {
    const names = namesThatCount(await fs.list(root))
    const path = `${root}/${LABEL}`
    if (names.length === 0) {
      await fs.createIfAbsent(
        path,
        encodeValue(LABEL_FORMAT, { folderId: randomId(systemRandom), storeId }),
      )
    } else if (!names.includes(LABEL)) {
      throw invalid(
        `${root} is not a folder of backups: it holds ${show(names.sort())}. Use an empty folder.`,
      )
    }
    const folder = new BackupFolder(fs, root)
    if ((await folder.label()).storeId !== storeId)
      throw invalid(`${root} holds backups of another store. Use an empty folder.`)
    return folder
  }

  /** A restore does not need it. */
  label(): Promise<Label> {
    return readValue<Label>(this.fs, `${this.root}/${LABEL}`, LABEL_FORMAT)
  }

  /** Oldest first. */
  async numbers(): Promise<number[]> {
    const entries = await this.fs.list(`${this.root}/backups`)
    return entries
      .flatMap(({ name }) => (/^[1-9]\d*$/.test(name) ? Number(name) : []))
      .sort((a, b) => a - b)
  }

  read(number: number): Promise<Backup> {
    return readValue<Backup>(this.fs, this.pathOf(number), BACKUP_FORMAT)
  }

  /** Its files must be durable. Returns its number. */
  async add(backup: Backup): Promise<number> {
    // The lock does not reach other machines, and a backup from one may have removed files meanwhile.
    for (const path of filesOfBackup(backup))
      await (await this.fs.open(`${this.root}/${path}`)).close()
    const contents = encodeValue(BACKUP_FORMAT, backup)
    for (;;) {
      const number = ((await this.numbers()).at(-1) ?? 0) + 1
      if (await this.fs.createIfAbsent(this.pathOf(number), contents)) return number
    }
  }

  /**
   * Removes all but the latest backups of the same selection of tables as the last, and then the files
   * that no backup needs. No backup may be under way.
   */
  async keepOnly(count: number): Promise<void> {
    const dropped: number[] = []
    const needed = new Set<string>()
    let latest: Backup | undefined
    let alike = 0
    for (const number of (await this.numbers()).reverse()) {
      const backup = await this.read(number)
      latest ??= backup
      if (backup.selection?.join() === latest.selection?.join() && ++alike > count)
        dropped.push(number)
      else for (const path of filesOfBackup(backup)) needed.add(path)
    }
    for (const number of dropped) await this.fs.remove(this.pathOf(number))
    const folders = new Folders(this.fs, this.root)
    for (const region of await folders.regions()) {
      const paths = await folders.hfilesIn(region)
      const spare = paths.filter((path) => !needed.has(path))
      for (const path of spare.length === paths.length ? [region] : spare)
        await this.fs.remove(`${this.root}/${path}`)
    }
  }

  private pathOf(number: number): string {
    return `${this.root}/backups/${number}`
  }
}
