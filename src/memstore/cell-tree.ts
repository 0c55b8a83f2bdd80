import { Cell, compareKeys, sameRow } from '../model/cell.js'
import type { Arena } from './arena.js'

/*
 * A B+tree of arena references in one Int32Array. A node is named by its offset there:
 *
 *   count  skip  lowFence  highFence  previous  next  (2 spare)
 *   heads[64]  references[64]                           and, in an inner node, children[65]
 *
 * An inner node's references are separators. Each key of a node lies between its two fences, so it
 * shares their common prefix; `skip` is that prefix's length, and a head is the four bytes after
 * it. Most comparisons therefore never leave the node, however alike the keys are. When both
 * fences are in one row, heads come from the qualifier instead, and `skip` is stored inverted.
 *
 * A new entry goes before those with an equal key, so the later write comes first.
 */
const CAPACITY = 64
const COUNT = 0
const SKIP = 1
const LOW_FENCE = 2
const HIGH_FENCE = 3
const PREVIOUS = 4
const NEXT = 5
const HEADS = 8
const REFERENCES = HEADS + CAPACITY
const CHILDREN = REFERENCES + CAPACITY
const LEAF_WORDS = CHILDREN
const INNER_WORDS = 2 * LEAF_WORDS

/** No node, or no fence. */
export const NONE = -1

export interface TreeImage {
  words: Int32Array
  /** For each leaf, no entry's sequence id is above this. */
  newestByLeaf: Float64Array
  root: number
  height: number
}

/** A slot in a leaf. The index may be the leaf's count: then the entry is the next leaf's first. */
export interface TreePosition {
  leaf: number
  index: number
}

const probe = new Cell()
const fence = new Cell()

function readHead(view: DataView, offset: number, length: number): number {
  if (length >= 4) return view.getInt32(offset) ^ (1 << 31)
  let head = 0
  for (let i = 0; i < length; i++) head |= view.getUint8(offset + i) << (24 - 8 * i)
  return head ^ (1 << 31)
}

function headOf(key: Cell, skip: number): number {
  return skip >= 0
    ? readHead(key.view, key.rowOffset + skip, key.rowLength - skip)
    : readHead(key.qualifierView, key.qualifierOffset + ~skip, key.qualifierLength - ~skip)
}

function commonPrefix(
  a: DataView,
  aOffset: number,
  b: DataView,
  bOffset: number,
  max: number,
): number {
  let length = 0
  while (length < max && a.getUint8(aOffset + length) === b.getUint8(bOffset + length)) length++
  return length
}

export class CellTree implements TreeImage {
  words: Int32Array
  newestByLeaf: Float64Array
  root = 0
  height = 0
  /** Changes whenever positions may have. */
  version = 0
  private usedWords = 0
  private readonly lastInsert: TreePosition = { leaf: 0, index: 0 }
  /** For how many more inserts `followsLastInsert` is worth asking. A row's first cell uses one up. */
  private sequentialCredit = 0

  constructor(
    private readonly arena: Arena,
    image?: TreeImage,
  ) {
    this.words = image?.words ?? new Int32Array(LEAF_WORDS)
    this.newestByLeaf = image?.newestByLeaf ?? new Float64Array(1)
    this.root = image?.root ?? this.allocate(LEAF_WORDS)
    this.height = image?.height ?? 0
  }

  get sizeBytes(): number {
    return 4 * this.words.length
  }

  /** For reading only. */
  image(): TreeImage {
    const { newestByLeaf, root, height } = this
    return { words: this.words.slice(0, this.usedWords), newestByLeaf, root, height }
  }

  count(leaf: number): number {
    return this.words[leaf + COUNT]!
  }

  reference(leaf: number, index: number): number {
    return this.words[leaf + REFERENCES + index]!
  }

  next(leaf: number): number {
    return this.words[leaf + NEXT]!
  }

  previous(leaf: number): number {
    return this.words[leaf + PREVIOUS]!
  }

  newestIn(leaf: number): number {
    return this.newestByLeaf[leaf / LEAF_WORDS]!
  }

  /** Finds the first entry at or after `key`. */
  locate(key: Cell, position: TreePosition): void {
    let node = this.root
    for (let level = this.height; level > 0; level--) {
      node = this.words[node + CHILDREN + this.search(node, key)]!
    }
    position.leaf = node
    position.index = this.search(node, key)
  }

  insert(key: Cell, reference: number, sequenceId: number): void {
    const at = this.lastInsert
    if (this.sequentialCredit > 0 && this.followsLastInsert(key)) {
      this.sequentialCredit = 2
      at.index++
    } else {
      const leaf = this.leafWithRoomFor(key)
      const index = this.search(leaf, key)
      const isSequential = leaf === at.leaf && index === at.index + 1
      this.sequentialCredit = isSequential ? 2 : Math.max(this.sequentialCredit - 1, 0)
      at.leaf = leaf
      at.index = index
    }
    this.insertAt(at.leaf, at.index, key, reference)
    this.newestByLeaf[at.leaf / LEAF_WORDS] = sequenceId
    this.version++
  }

  /** Sorted loads, and the cells of one row, need no descent. */
  private followsLastInsert(key: Cell): boolean {
    const { leaf, index } = this.lastInsert
    const count = this.count(leaf)
    if (count === CAPACITY || this.compareTo(this.reference(leaf, index), key) >= 0) return false
    const after =
      index + 1 < count ? this.reference(leaf, index + 1) : this.words[leaf + HIGH_FENCE]!
    return after === NONE || this.compareTo(after, key) >= 0
  }

  private compareTo(reference: number, key: Cell): number {
    return compareKeys(this.arena.pointAtKey(reference, probe), key)
  }

  /** How many of the node's entries are below `key`, which lies between its fences. */
  private search(node: number, key: Cell): number {
    const { words } = this
    const head = headOf(key, words[node + SKIP]!)
    let low = 0
    let high = words[node + COUNT]!
    while (low < high) {
      const middle = (low + high) >>> 1
      const other = words[node + HEADS + middle]!
      const isBelow =
        other === head ? this.compareTo(words[node + REFERENCES + middle]!, key) < 0 : other < head
      if (isBelow) low = middle + 1
      else high = middle
    }
    return low
  }

  private insertAt(node: number, index: number, key: Cell, reference: number): void {
    const { words } = this
    const count = words[node + COUNT]!
    for (let i = node + count; i > node + index; i--) {
      words[i + HEADS] = words[i + HEADS - 1]!
      words[i + REFERENCES] = words[i + REFERENCES - 1]!
    }
    words[node + HEADS + index] = headOf(key, words[node + SKIP]!)
    words[node + REFERENCES + index] = reference
    words[node + COUNT] = count + 1
  }

  /** Splits full nodes on the way down, so that a parent always has room. */
  private leafWithRoomFor(key: Cell): number {
    if (this.count(this.root) === CAPACITY) {
      const root = this.allocate(INNER_WORDS)
      this.words[root + CHILDREN] = this.root
      this.root = root
      this.height++
    }
    let node = this.root
    for (let level = this.height; level > 0; level--) {
      let index = this.search(node, key)
      if (this.count(this.words[node + CHILDREN + index]!) === CAPACITY) {
        this.splitChild(node, index, level === 1, key)
        index = this.search(node, key)
      }
      node = this.words[node + CHILDREN + index]!
    }
    return node
  }

  private splitChild(parent: number, index: number, isLeaf: boolean, key: Cell): void {
    const right = this.allocate(isLeaf ? LEAF_WORDS : INNER_WORDS)
    const { words } = this
    const left = words[parent + CHILDREN + index]!
    // Ever-increasing keys would leave every node half empty.
    const isAppending =
      words[left + HIGH_FENCE] === NONE &&
      this.compareTo(this.reference(left, CAPACITY - 1), key) < 0
    const kept = isAppending ? CAPACITY - 2 : CAPACITY / 2
    const separator = this.reference(left, kept)
    const firstMoved = isLeaf ? kept : kept + 1

    words.copyWithin(right + HEADS, left + HEADS + firstMoved, left + HEADS + CAPACITY)
    words.copyWithin(
      right + REFERENCES,
      left + REFERENCES + firstMoved,
      left + REFERENCES + CAPACITY,
    )
    words[left + COUNT] = kept
    words[right + COUNT] = CAPACITY - firstMoved
    words[right + SKIP] = words[left + SKIP]!
    words[right + HIGH_FENCE] = words[left + HIGH_FENCE]!
    words[right + LOW_FENCE] = words[left + HIGH_FENCE] = separator
    if (isLeaf) {
      const after = words[left + NEXT]!
      if (after !== NONE) words[after + PREVIOUS] = right
      words[right + NEXT] = after
      words[right + PREVIOUS] = left
      words[left + NEXT] = right
      this.newestByLeaf[right / LEAF_WORDS] = this.newestIn(left)
    } else {
      words.copyWithin(
        right + CHILDREN,
        left + CHILDREN + firstMoved,
        left + CHILDREN + CAPACITY + 1,
      )
    }
    this.refreshHeads(left)
    this.refreshHeads(right)

    const children = parent + CHILDREN
    words.copyWithin(children + index + 2, children + index + 1, children + this.count(parent) + 1)
    words[children + index + 1] = right
    this.insertAt(parent, index, this.arena.pointAtKey(separator, probe), separator)
  }

  /** After a node's fences have closed in. */
  private refreshHeads(node: number): void {
    const { words, arena } = this
    if (words[node + LOW_FENCE] === NONE || words[node + HIGH_FENCE] === NONE) return
    const a = arena.pointAtKey(words[node + LOW_FENCE]!, probe)
    const b = arena.pointAtKey(words[node + HIGH_FENCE]!, fence)
    const skip = sameRow(a, b)
      ? ~commonPrefix(
          a.view,
          a.qualifierOffset,
          b.view,
          b.qualifierOffset,
          Math.min(a.qualifierLength, b.qualifierLength),
        )
      : commonPrefix(a.view, a.rowOffset, b.view, b.rowOffset, Math.min(a.rowLength, b.rowLength))
    if (skip === words[node + SKIP]) return
    words[node + SKIP] = skip
    for (let i = this.count(node) - 1; i >= 0; i--) {
      words[node + HEADS + i] = headOf(arena.pointAtKey(this.reference(node, i), probe), skip)
    }
  }

  /** May replace `words`. */
  private allocate(size: number): number {
    const node = this.usedWords
    this.usedWords += size
    if (this.usedWords > this.words.length) {
      const words = new Int32Array(2 * this.usedWords)
      const newestByLeaf = new Float64Array(words.length / LEAF_WORDS)
      words.set(this.words)
      newestByLeaf.set(this.newestByLeaf)
      this.words = words
      this.newestByLeaf = newestByLeaf
    }
    this.words.fill(NONE, node + LOW_FENCE, node + NEXT + 1)
    return node
  }
}
