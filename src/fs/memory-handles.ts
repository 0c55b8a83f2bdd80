import type { Wait } from '../model/cursor.js'
import { assert, corrupt } from '../model/errors.js'
import { type Call, carryOut, diskFull, type Judge, notFound, type Verdict } from './faults.js'
import type { ReadableFile, WritableFile } from './file-system.js'
import type { MemoryDisk } from './memory-disk.js'
import type { MemoryFile } from './memory-file.js'

export class MemoryWriter implements WritableFile {
  private busy = false
  private closed = false

  constructor(
    private readonly file: MemoryFile,
    private readonly disk: MemoryDisk,
    private readonly judge: Judge,
  ) {}

  append(bytes: Uint8Array): Wait {
    const call = this.begin('append')
    const verdict = this.judge(call)
    if (verdict instanceof Promise) return this.occupy(verdict, () => this.write(bytes))
    if (verdict === 'skip') return undefined
    const arriving = verdict === 'fail-after' ? bytes.subarray(0, bytes.length >> 1) : bytes
    carryOut(call, verdict, () => this.write(arriving))
    return undefined
  }

  async sync(): Promise<void> {
    const call = this.begin('sync')
    const size = this.file.bytes.size
    await this.occupy(this.judge(call), (verdict) => {
      if (verdict === 'fail') this.file.failSync(size)
      if (verdict !== 'skip') carryOut(call, verdict, () => this.file.sync(size))
    })
  }

  async close(): Promise<void> {
    const call = this.begin('close')
    this.closed = true
    carryOut(call, await this.judge(call), () => undefined)
  }

  private begin(name: Call['name']): Call {
    const path = this.file.path
    if (this.closed || this.busy) {
      assert(!this.closed, `${path} gets no ${name} after it is closed`)
      assert(!this.busy, `${path} gets no ${name} while another call is under way`)
    }
    return { name, path }
  }

  private async occupy(
    pending: ReturnType<Judge>,
    then: (verdict: Verdict) => void,
  ): Promise<void> {
    this.busy = true
    try {
      then(await pending)
    } finally {
      this.busy = false
    }
  }

  private write(bytes: Uint8Array): void {
    const room = this.disk.freeBytes
    this.disk.append(this.file, bytes.length > room ? bytes.subarray(0, room) : bytes)
    if (bytes.length > room) throw diskFull(this.file.path)
  }
}

export class MemoryReader implements ReadableFile {
  readonly size: number
  private closed = false

  constructor(
    private readonly file: MemoryFile,
    private readonly judge: Judge,
  ) {
    this.size = file.bytes.size
  }

  read(target: Uint8Array, position: number): Wait {
    const call = this.begin('read')
    if (!(Number.isInteger(position) && position >= 0 && position + target.length <= this.size)) {
      assert(false, `${target.length} bytes at ${position} lie within ${call.path}`)
    }
    const verdict = this.judge(call)
    if (verdict instanceof Promise) return verdict.then(() => this.copy(target, position))
    if (verdict !== 'skip') carryOut(call, verdict, () => this.copy(target, position))
    return undefined
  }

  async close(): Promise<void> {
    const call = this.begin('close')
    this.closed = true
    carryOut(call, await this.judge(call), () => undefined)
  }

  private begin(name: Call['name']): Call {
    const path = this.file.path
    if (this.closed) assert(false, `${path} gets no ${name} after it is closed`)
    return { name, path }
  }

  private copy(target: Uint8Array, position: number): void {
    const { bytes, path, removed } = this.file
    if (removed) throw notFound(path)
    if (position + target.length > bytes.size) {
      throw corrupt(path, Math.max(position, bytes.size), 'the file ends too soon')
    }
    bytes.read(target, position)
  }
}
