import { isUtf8 } from 'node:buffer'
import { type EncodedMutations, MutationEncoder } from '../../client/mutation-encoder.js'
import { Slab } from '../../model/bytes.js'
import { InputError, invalid } from '../../model/errors.js'
import { MIB } from '../../model/limits.js'

export const NOT_UTF8 =
  'is not UTF-8. Save the file as UTF-8, or name its encoding, as in --encoding windows-1252'
const MAX_RECORD_BYTES = 64 * MIB
/** Enough for the cells of most chunks. */
const SLAB_BYTES = 4 * MIB

/** A record that was not imported. */
export interface Remark {
  readonly line: number
  readonly message: string
  /** If not, it held nothing to import. */
  readonly isBad: boolean
}

/** What a chunk of the input held. */
export interface Parsed {
  readonly recordCount: number
  readonly remarks: readonly Remark[]
}

export interface Batch extends Parsed {
  readonly mutations: EncodedMutations
}

/** Turns UTF-8 into mutations. It keeps unfinished records and counts lines; formats do the rest. */
export abstract class Parser {
  protected readonly encoder = new MutationEncoder(SLAB_BYTES)
  protected recordCount = 0
  /** The whole lines that are being read. */
  protected lines = new Slab(Buffer.alloc(0))
  private isAllUtf8 = true
  private remarks: Remark[] = []
  private held: Uint8Array[] = []
  private heldBytes = 0
  /** A long record is tried again only when there is twice as much, which keeps it linear. */
  private awaitedBytes = 0
  /** The number of the line that `countedTo` lies in. */
  private line = 1
  private countedTo = 0

  constructor(private readonly newline: string) {}

  /** The batch's mutations are borrowed until the next call. */
  push(chunk: Uint8Array, isLast: boolean): Batch {
    this.encoder.reuseMemory()
    this.held.push(chunk)
    this.heldBytes += chunk.length
    if (isLast) this.held.push(Buffer.from(this.newline))
    if (isLast || this.heldBytes >= this.awaitedBytes) this.readHeld(isLast)
    return this.takeBatch()
  }

  /** Reads `lines`, and returns where an unfinished record starts. If they are `final`, none does. */
  protected abstract read(final: boolean): number

  /** Places must come in order. */
  protected remark(offset: number, message: string, isBad: boolean): void {
    this.remarks.push({ line: this.lineAt(offset), message, isBad })
  }

  protected reject(offset: number, error: unknown): void {
    if (!(error instanceof InputError)) throw error
    this.remark(offset, error.message, true)
  }

  protected checkUtf8(start: number, end: number): void {
    if (this.isAllUtf8 || isUtf8(this.lines.window(start, end - start))) return
    throw invalid(`The record ${NOT_UTF8}`)
  }

  private readHeld(final: boolean): void {
    const bytes = Buffer.concat(this.held)
    this.lines = new Slab(bytes.subarray(0, bytes.lastIndexOf(this.newline) + 1))
    this.isAllUtf8 = isUtf8(this.lines.bytes)
    const rest = bytes.subarray(this.read(final))
    this.lineAt(bytes.length - rest.length)
    this.countedTo = 0
    if (rest.length > MAX_RECORD_BYTES) {
      throw new InputError(
        'LIMIT_EXCEEDED',
        `The record at line ${this.line} is over ${MAX_RECORD_BYTES} bytes long. Is a quote left open?`,
      )
    }
    this.held = [rest]
    this.heldBytes = rest.length
    this.awaitedBytes = Math.min(2 * rest.length, MAX_RECORD_BYTES + 1)
  }

  private lineAt(offset: number): number {
    const { bytes } = this.lines
    const newline = this.newline.charCodeAt(0)
    for (let at; (at = bytes.indexOf(newline, this.countedTo)) >= 0 && at < offset; this.line++) {
      this.countedTo = at + 1
    }
    return this.line
  }

  private takeBatch(): Batch {
    const { recordCount, remarks } = this
    this.recordCount = 0
    this.remarks = []
    return { mutations: this.encoder.finish(), recordCount, remarks }
  }
}
