import type { FileSystem, WritableFile } from '../../fs/file-system.js'
import { checkHFile } from '../../hfile/check.js'
import { show } from '../../model/check.js'
import { CorruptionError, hasCode, invalid } from '../../model/errors.js'
import { isHFileOfStore } from '../../region/layout.js'
import { FILE_PART_BYTES, type FilePart } from '../../rpc/services.js'

export type ReadPart = (offset: number) => Promise<FilePart>

const PARTS_AHEAD = 4

/** Brings a store's HFiles into a folder of backups. A path is never used for other contents. */
export class FileCopier {
  /** Of the files that have been asked for. */
  readonly fileBytes: Record<string, number> = {}
  copiedFiles = 0
  copiedBytes = 0

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    /** What a finished backup lists, and so was checked and synced. */
    private readonly trustedBytes: Readonly<Record<string, number>>,
    private readonly onCopied: () => void,
  ) {}

  /** Resolves once the folder has the file, sound and durable. */
  async ensure(path: string, readPart: ReadPart): Promise<void> {
    if (!isHFileOfStore(path)) throw invalid(`${show(path)} is not the path of an HFile`)
    this.fileBytes[path] ??= (await this.keep(path)) ?? (await this.copy(path, readPart))
  }

  /** The size of a copy that is there already. An interrupted backup may have left it, whole or not. */
  private async keep(path: string): Promise<number | undefined> {
    const { fs } = this
    const target = `${this.root}/${path}`
    try {
      const trusted = this.trustedBytes[path]
      const bytes = trusted ?? (await checkHFile(fs, target))
      const file = await (trusted === undefined ? fs.recoverLog(target) : fs.open(target))
      await file.close()
      return file.size === bytes ? bytes : undefined
    } catch (error) {
      if (error instanceof CorruptionError || hasCode(error, 'FILE_NOT_FOUND')) return undefined
      throw error
    }
  }

  private async copy(path: string, readPart: ReadPart): Promise<number> {
    const target = `${this.root}/${path}`
    await this.fs.remove(target)
    const output = await this.fs.create(target, 'table')
    try {
      await this.writeParts(output, readPart)
      await output.sync()
    } finally {
      await output.close()
    }
    this.copiedFiles++
    return checkHFile(this.fs, target).catch(async (error: unknown) => {
      // It has the right size, so the next backup might trust it.
      await this.fs.remove(target)
      if (!(error instanceof CorruptionError)) throw error
      const message = `The store's file ${path} did not arrive sound, so run windrow verify on the store: ${error.message}`
      throw new CorruptionError(error.code, message)
    })
  }

  private async writeParts(output: WritableFile, readPart: ReadPart): Promise<void> {
    const coming = [readPart(0)]
    let asked = FILE_PART_BYTES
    for (let next = coming.shift(); next; next = coming.shift()) {
      const { bytes, fileBytes } = await next
      for (; asked < fileBytes && coming.length < PARTS_AHEAD; asked += FILE_PART_BYTES) {
        coming.push(readPart(asked))
        coming.at(-1)!.catch(() => {})
      }
      await output.append(bytes)
      this.copiedBytes += bytes.length
      this.onCopied()
    }
  }
}
