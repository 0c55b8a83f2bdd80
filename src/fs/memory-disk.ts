import type { Random } from '../model/environment.js'
import { StorageError } from '../model/errors.js'
import { MIB } from '../model/limits.js'
import type { DirectoryEntry } from './file-system.js'
import type { MemoryFile } from './memory-file.js'

/** Never empty, except for the root. */
type Directory = Map<string, Directory | MemoryFile>

// Older removals become final, or a store in memory would never give anything back.
const MAX_UNDOABLE_FILES = 1000
const MAX_UNDOABLE_BYTES = 16 * MIB

/** The tree of files behind a MemoryFileSystem, and the space that they take. */
export class MemoryDisk {
  capacityBytes = Infinity
  usedBytes = 0
  private readonly root: Directory = new Map()
  /** Removed files that a loss of power may bring back, oldest first. */
  private readonly undoable = new Map<string, MemoryFile>()
  private undoableBytes = 0

  get freeBytes(): number {
    return Math.max(0, this.capacityBytes - this.usedBytes)
  }

  find(path: string): MemoryFile | undefined {
    const node = this.nodeAt(namesIn(path))
    return node instanceof Map ? undefined : node
  }

  files(): MemoryFile[] {
    return filesUnder(this.root)
  }

  list(path: string): DirectoryEntry[] {
    const node = this.nodeAt(namesIn(path))
    if (!node) return []
    if (!(node instanceof Map)) {
      throw new StorageError('IO_ERROR', `Cannot list ${path}: not a directory`)
    }
    // Newest first, so that nobody comes to rely on the order.
    return Array.from(node, ([name, child]) => ({
      name,
      isDirectory: child instanceof Map,
    })).reverse()
  }

  /** Returns false if something is in the way. */
  add(file: MemoryFile): boolean {
    const names = namesIn(file.path)
    const last = names.pop()
    let directory = this.root
    for (const name of names) {
      const child: Directory | MemoryFile = directory.get(name) ?? new Map()
      if (!(child instanceof Map)) return false
      directory.set(name, child)
      directory = child
    }
    if (last === undefined || directory.has(last)) return false
    directory.set(last, file)
    this.usedBytes += file.bytes.size
    return true
  }

  append(file: MemoryFile, bytes: Uint8Array): void {
    // Nobody can read them, and the file's size is already accounted for as undoable.
    if (file.removed) return
    file.bytes.append(bytes)
    this.usedBytes += bytes.length
  }

  remove(path: string): void {
    const node = this.nodeAt(namesIn(path))
    for (const file of node ? filesUnder(node) : []) {
      unlink(this.root, namesIn(file.path))
      file.removed = true
      this.usedBytes -= file.bytes.size
      this.keepUndoable(file)
    }
  }

  afterProcessCrash(): MemoryDisk {
    const disk = this.blank()
    for (const file of this.files()) disk.add(file.afterProcessCrash())
    for (const file of this.undoable.values()) disk.keepUndoable(file)
    return disk
  }

  afterPowerLoss(random: Random): MemoryDisk {
    const disk = this.blank()
    const undoChance = random()
    const undone = [...this.undoable.values()].filter(() => random() < undoChance)
    // Files that were not removed come first: they keep a name that was used twice.
    for (const file of [...this.files(), ...undone]) {
      const survivor = file.afterPowerLoss(random)
      if (survivor) disk.add(survivor)
    }
    return disk
  }

  private blank(): MemoryDisk {
    const disk = new MemoryDisk()
    disk.capacityBytes = this.capacityBytes
    return disk
  }

  private keepUndoable(file: MemoryFile): void {
    const key = namesIn(file.path).join('/')
    if (this.undoable.has(key) && !file.nameIsDurable) return
    this.makeFinal(key)
    this.undoable.set(key, file)
    this.undoableBytes += file.bytes.size
    for (const oldest of this.undoable.keys()) {
      if (this.undoable.size <= MAX_UNDOABLE_FILES && this.undoableBytes <= MAX_UNDOABLE_BYTES)
        break
      this.makeFinal(oldest)
    }
  }

  private makeFinal(key: string): void {
    this.undoableBytes -= this.undoable.get(key)?.bytes.size ?? 0
    this.undoable.delete(key)
  }

  private nodeAt(names: string[]): Directory | MemoryFile | undefined {
    let node: Directory | MemoryFile | undefined = this.root
    for (const name of names) node = node instanceof Map ? node.get(name) : undefined
    return node
  }
}

function namesIn(path: string): string[] {
  return path.split('/').filter((name) => name !== '' && name !== '.')
}

function filesUnder(node: Directory | MemoryFile, found: MemoryFile[] = []): MemoryFile[] {
  if (node instanceof Map) for (const child of node.values()) filesUnder(child, found)
  else found.push(node)
  return found
}

/** Takes along the directories that it empties. */
function unlink(directory: Directory, [name, ...rest]: string[]): void {
  const child = directory.get(name!)
  if (child instanceof Map) unlink(child, rest)
  if (!(child instanceof Map) || child.size === 0) directory.delete(name!)
}
