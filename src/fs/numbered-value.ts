import { StateError } from '../model/errors.js'
import { type FileSystem, readWholeFile } from './file-system.js'
import { encodeValue, readValue, type ValueFormat } from './stored-value.js'

function editPath(directory: string, number: number): string {
  return `${directory}/${String(number).padStart(10, '0')}`
}

/**
 * A value that changes atomically on storage that cannot overwrite. Each edit is a whole copy under
 * the next number, made by create-if-absent, and the highest number is the truth.
 */
export class NumberedValue<T> {
  /** An edit whose write failed, so that it may or may not be there. */
  private doubtful: Uint8Array | undefined

  private constructor(
    private readonly fs: FileSystem,
    private readonly directory: string,
    private readonly format: ValueFormat,
    /** The edits that are on storage, in order. */
    private readonly numbers: number[],
  ) {}

  static async open<T>(
    fs: FileSystem,
    directory: string,
    format: ValueFormat,
  ): Promise<[store: NumberedValue<T>, latest: T | undefined]> {
    const names = (await fs.list(directory)).map((entry) => entry.name)
    const numbers = names
      .filter((name) => /^\d{10}$/.test(name))
      .sort()
      .map(Number)
    const latest = numbers.at(-1)
    const value =
      latest === undefined ? undefined : await readValue<T>(fs, editPath(directory, latest), format)
    return [new NumberedValue<T>(fs, directory, format, numbers), value]
  }

  /** While true, a crash may bring back the value of a commit that failed. A good commit ends it. */
  get isInDoubt(): boolean {
    return this.doubtful !== undefined
  }

  /** One call at a time. */
  async commit(value: T): Promise<void> {
    // No number may be skipped, or another writer could take it unnoticed.
    if (this.doubtful) await this.publish(this.doubtful)
    await this.publish((this.doubtful = encodeValue(this.format, value)))
    this.doubtful = undefined
    for (const number of this.numbers.splice(0, this.numbers.length - 1)) {
      // One that stays is harmless, and is found again at the next start.
      await this.fs.remove(editPath(this.directory, number)).catch(() => {})
    }
  }

  private async publish(bytes: Uint8Array): Promise<void> {
    const number = (this.numbers.at(-1) ?? 0) + 1
    const path = editPath(this.directory, number)
    const isOurs =
      (await this.fs.createIfAbsent(path, bytes)) ||
      (await readWholeFile(this.fs, path)).equals(bytes)
    if (!isOurs)
      throw new StateError('LOCKED', `Another process is using this store: it wrote ${path}`)
    this.numbers.push(number)
  }
}
