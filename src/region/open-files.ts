import type { FileSystem } from '../fs/file-system.js'
import type { BlockCache } from '../hfile/block-cache.js'
import { HFileReader } from '../hfile/reader.js'
import type { Wait } from '../model/cursor.js'

export async function openHFile(
  fs: FileSystem,
  path: string,
  cache: BlockCache,
): Promise<HFileReader> {
  const file = await fs.open(path)
  try {
    return await HFileReader.open(file, path, cache)
  } catch (error) {
    await file.close()
    throw error
  }
}

/** An HFile that must not be deleted while anyone retains it. */
export class HeldFile {
  /** Opened by the first read that needs it, so a damaged file fails only those reads. */
  reader: HFileReader | undefined = undefined
  private opening: Promise<void> | undefined
  private holders = 0

  constructor(
    readonly path: string,
    private readonly files: OpenFiles,
  ) {}

  load(): Wait {
    if (this.reader) return undefined
    const { fs, root, cache } = this.files
    return (this.opening ??= openHFile(fs, `${root}/${this.path}`, cache)
      .then((reader) => void (this.reader = reader))
      .finally(() => (this.opening = undefined)))
  }

  retain(): this {
    this.holders++
    return this
  }

  release(): void {
    if (--this.holders === 0) this.files.forget(this)
  }

  async close(): Promise<void> {
    await this.opening?.catch(() => {})
    await this.reader?.close()
  }
}

/** Every HFile that a server's regions list, read or write. Regions that share one share its reader. */
export class OpenFiles {
  private readonly byPath = new Map<string, HeldFile>()
  private readonly closing = new Set<Promise<unknown>>()

  constructor(
    readonly fs: FileSystem,
    readonly root: string,
    readonly cache: BlockCache,
    private readonly onReleased: (path: string) => void,
  ) {}

  /** The file need not exist yet. */
  hold(path: string): HeldFile {
    let file = this.byPath.get(path)
    if (!file) this.byPath.set(path, (file = new HeldFile(path, this)))
    return file.retain()
  }

  paths(): string[] {
    return [...this.byPath.keys()]
  }

  forget(file: HeldFile): void {
    this.byPath.delete(file.path)
    // It was only read, so a failure to close it loses nothing.
    const closing: Promise<unknown> = file
      .close()
      .catch(() => {})
      .then(() => this.closing.delete(closing))
    this.closing.add(closing)
    this.onReleased(file.path)
  }

  async closed(): Promise<void> {
    await Promise.all(this.closing)
  }
}
