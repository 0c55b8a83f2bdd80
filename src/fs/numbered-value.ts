import { hasCode, StateError } from '../model/errors.js'
import { type FileSystem, readWholeFile } from './file-system.js'
import { encodeValue, readValue, type ValueFormat } from './stored-value.js'

function editPath(directory: string, number: number): string {
  return `${directory}/${String(number).padStart(10, '0')}`
}

async function listEdits(fs: FileSystem, directory: string): Promise<number[]> {
  const names = (await fs.list(directory)).map((entry) => entry.name)
  return names
    .filter((name) => /^\d{10}$/.test(name))
    .sort()
    .map(Number)
}

export function superseded(directory: string): StateError {
  return new StateError('LOCKED', `Another process has taken over: it has written to ${directory}`)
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
    for (let numbers = await listEdits(fs, directory); ;) {
      const latest = numbers.at(-1)
      if (latest === undefined)
        return [new NumberedValue<T>(fs, directory, format, numbers), undefined]
      const reading = readValue<T>(fs, editPath(directory, latest), format)
      await reading.catch(() => {})
      // Another process may have replaced that edit meanwhile.
      numbers = await listEdits(fs, directory)
      if (numbers.at(-1) === latest)
        return [new NumberedValue<T>(fs, directory, format, numbers), await reading]
    }
  }

  get isStored(): boolean {
    return this.numbers.length > 0
  }

  /** Whether nobody else has made an edit since this was opened or last committed. */
  async isLatest(): Promise<boolean> {
    const highest = (await listEdits(this.fs, this.directory)).at(-1) ?? 0
    return highest <= (this.numbers.at(-1) ?? 0)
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
    const isOurs = (await this.fs.createIfAbsent(path, bytes)) || (await this.holds(path, bytes))
    // Old edits are removed, so a writer that slept can win a number that is long past.
    if (!isOurs || (await listEdits(this.fs, this.directory)).at(-1) !== number) {
      throw superseded(this.directory)
    }
    this.numbers.push(number)
  }

  private async holds(path: string, bytes: Uint8Array): Promise<boolean> {
    try {
      return (await readWholeFile(this.fs, path)).equals(bytes)
    } catch (error) {
      if (hasCode(error, 'FILE_NOT_FOUND')) return false
      throw error
    }
  }
}
