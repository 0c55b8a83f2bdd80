import { type Span, spanOf } from '../model/bytes.js'
import {
  arePackedCells,
  Cell,
  CellType,
  cellTypeName,
  isFamilyMarker,
  LENGTHS_BYTES,
  sameRow,
  TTL_TAG,
  TTL_TAG_BYTES,
} from '../model/cell.js'
import { checkBoolean, checkChoice, checkInteger, checkList } from '../model/check.js'
import { DURABILITIES } from '../model/descriptors.js'
import { invalid } from '../model/errors.js'
import { MAX_CELL_BYTES, MAX_MUTATION_BYTES, MIB } from '../model/limits.js'
import { COUNTER_BYTES, OperationType } from '../model/operations.js'
import { checkRowLength } from '../model/table-options.js'
import type { CallId, CallTag, ConditionSpec, WriteSpec } from '../region/read-spec.js'
import { checkReadSpec } from './read-check.js'
import { ANY, checkBinary, checkFields, checkItems, optional } from './value-check.js'

const CALLER = /^[\w-]{1,40}$/
const MAX_SPLITS_IN_A_CALL = 64

function condition(value: unknown): ConditionSpec {
  const { read, expectsCell } = checkFields('A condition', value)
  return { read: checkReadSpec(read), expectsCell: checkBoolean('expectsCell', expectsCell) }
}

function callId(caller: unknown, call: unknown): CallId {
  if (typeof caller !== 'string' || !CALLER.test(caller))
    throw invalid(`A caller must match ${String(CALLER)}`)
  return { caller, call: checkInteger('A call number', call, 1, ANY) }
}

function tag(value: unknown): CallTag {
  checkList('A tag', value)
  const [givenCaller, givenCall, ageMs, partOf] = value as unknown[]
  const { caller, call } = callId(givenCaller, givenCall)
  const wholes = checkItems('partOf', partOf, MAX_SPLITS_IN_A_CALL, (each) => {
    const whole = checkFields('A call', each)
    return callId(whole['caller'], whole['call'])
  })
  return { caller, call, ageMs: checkInteger('ageMs', ageMs, 0, ANY), partOf: wholes }
}

export function checkWriteSpec(
  givenTag: unknown,
  durability: unknown,
  givenCondition: unknown,
): WriteSpec {
  return {
    durability: optional(durability, (each) => checkChoice('durability', each, DURABILITIES)),
    condition: optional(givenCondition, condition),
    tag: optional(givenTag, tag),
  }
}

const first = new Cell()
const cell = new Cell()

function isSoundOperation(): boolean {
  const { type, view, valueLength, valueEnd, tagsLength } = cell
  if (cell.timeHigh < 0 || valueEnd - cell.offset - LENGTHS_BYTES > MAX_CELL_BYTES) return false
  if (isFamilyMarker(type)) {
    const needsTimestamp = type === CellType.DeleteFamilyVersion && cell.hasLatestTimestamp
    return !needsTimestamp && cell.qualifierLength + valueLength + tagsLength === 0
  }
  if (cell.familyLength === 0) return false
  if (type === CellType.Delete || type === CellType.DeleteColumn)
    return valueLength + tagsLength === 0
  const hasTtl =
    tagsLength === TTL_TAG_BYTES &&
    view.getUint16(valueEnd + 2) === TTL_TAG_BYTES - 2 &&
    view.getUint8(valueEnd + 4) === TTL_TAG
  if (tagsLength > 0 && !(hasTtl && cell.ttlMs() <= ANY)) return false
  if (type === OperationType.Increment) return valueLength === COUNTER_BYTES
  return type === CellType.Put || type === OperationType.Append
}

/** See model/operations.ts. */
export function checkOperations(value: unknown, isOneRow: boolean): Span {
  return checkCells(value, () => {
    if (isOneRow && !sameRow(cell, first))
      throw invalid('A mutation with a condition must be of one row')
    return isSoundOperation()
  })
}

/** Operations that leave nothing for the server to fill in. */
export function checkLoadedCells(value: unknown): Span {
  const isStorable = (): boolean =>
    cellTypeName(cell.type) !== undefined && cell.familyLength > 0 && !cell.hasLatestTimestamp
  return checkCells(value, () => isStorable() && isSoundOperation())
}

function checkCells(value: unknown, isSound: () => boolean): Span {
  const operations = spanOf(checkBinary('a mutation', value, MAX_MUTATION_BYTES + MIB))
  const { slab, end } = operations
  if (end === 0 || !arePackedCells(operations)) throw invalid('A mutation must be packed cells')
  first.pointAt(slab, 0)
  for (let at = 0; at < end;) {
    at = cell.pointAtTagged(slab, at)
    checkRowLength('A row key', cell.rowLength)
    if (!isSound()) throw invalid(`The operation at offset ${cell.offset} is malformed`)
  }
  return operations
}
