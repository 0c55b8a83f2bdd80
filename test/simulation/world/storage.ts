import type { FileSystem, ReadableFile, WritableFile } from '../../../src/fs/file-system.js'
import { type Call, MemoryFileSystem } from '../../../src/fs/memory.js'
import { type Links, STORAGE } from './links.js'
import type { Process } from './process.js'
import type { Scheduler } from './scheduler.js'

export const ROOT = 'store'

/** The shared folder. A call takes effect at one moment and returns at a later one. */
export class Storage {
  disk = new MemoryFileSystem()
  latencyMs = 1
  /** The share of calls that fail, before or after their effect. */
  failureRate = 0
  /** The share of calls that take up to seconds. */
  stallRate = 0
  /** The share of reads that are answered at once. */
  cachedRate = 0
  /** Told of each call once it has had its effect. */
  readonly observers: ((call: Call) => void)[] = []

  constructor(
    private readonly scheduler: Scheduler,
    private readonly links: Links,
  ) {}

  /** Every process that uses it must be dead. */
  losePower() {
    this.disk = this.disk.afterPowerLoss(this.scheduler.random)
  }

  seenBy(process: Process): FileSystem {
    const { disk } = this
    const gate = <T>(name: Call['name'], path: string, effect: () => T | Promise<T>) =>
      this.gate(process, { name, path }, effect)
    const writer = (path: string, file: WritableFile): WritableFile => ({
      append: (bytes) => gate('append', path, () => file.append(bytes)),
      sync: () => gate('sync', path, () => file.sync()),
      close: () => file.close(),
    })
    const reader = (path: string, file: ReadableFile): ReadableFile => {
      let reads: Promise<unknown> = Promise.resolve()
      return {
        size: file.size,
        read: (target, position) => {
          if (this.scheduler.random.chance(this.cachedRate)) return file.read(target, position)
          const read = gate('read', path, () => file.read(target, position))
          reads = Promise.allSettled([reads, read])
          return read
        },
        close: () => reads.then(() => file.close()),
      }
    }
    return {
      lockFolder: () => undefined,
      create: (path, use) =>
        gate('create', path, async () => writer(path, await disk.create(path, use))),
      createIfAbsent: (path, contents) =>
        gate('createIfAbsent', path, () => disk.createIfAbsent(path, contents)),
      open: (path) => gate('open', path, async () => reader(path, await disk.open(path))),
      recoverLog: (path) =>
        gate('recoverLog', path, async () => reader(path, await disk.recoverLog(path))),
      list: (path) => gate('list', path, () => disk.list(path)),
      remove: (path) => gate('remove', path, () => disk.remove(path)),
    }
  }

  private gate<T>(process: Process, call: Call, effect: () => T | Promise<T>) {
    const { disk, scheduler } = this
    const step = `${call.name} ${call.path}`
    return new Promise<T>((resolve, reject) => {
      const perform = () => {
        if (scheduler.random.chance(this.failureRate)) {
          const fault = scheduler.random.pick(['fail', 'fail-after'] as const)
          scheduler.note('fault', `${fault}: ${step}`)
          disk.intercept = () => fault
        }
        const outcome = (async () => effect())()
        disk.intercept = undefined
        const finish = (settle: () => void) => {
          for (const observe of this.observers) observe(call)
          process.after(this.delayMs(STORAGE, process.host), settle, `done ${step}`)
        }
        outcome.then(
          (value) => finish(() => resolve(value)),
          (error: unknown) => finish(() => reject(error)),
        )
      }
      process.after(this.delayMs(process.host, STORAGE), perform, step)
    })
  }

  private delayMs(from: string, to: string) {
    const { scheduler } = this
    const isStalled = scheduler.random.chance(this.stallRate)
    const ownMs = isStalled ? scheduler.between(20, 3000) : this.latencyMs * scheduler.random()
    return ownMs + this.links.delayMs(from, to)
  }
}
