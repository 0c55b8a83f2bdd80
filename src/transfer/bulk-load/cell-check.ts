import { printable } from '../../model/bytes.js'
import {
  type Cell,
  CellType,
  cellTypeName,
  LENGTHS_BYTES,
  TAGS_LENGTH_BYTES,
} from '../../model/cell.js'
import { InputError } from '../../model/errors.js'
import { MAX_CELL_BYTES, MIB } from '../../model/limits.js'

/** Without these tags a cell would be open to all, or would hold a file's name as its value. */
const NEEDED_TAGS = new Map([
  [1, 'an access list'],
  [2, 'a visibility label'],
  [5, 'its value in a MOB file'],
  [7, 'a visibility label'],
])

function objection(cell: Cell): string | undefined {
  if (cell.valueEnd - cell.offset - LENGTHS_BYTES > MAX_CELL_BYTES)
    return `is over ${MAX_CELL_BYTES / MIB} MiB`
  if (cell.type !== CellType.Put) {
    if (!cellTypeName(cell.type)) return `has the unknown type ${cell.type}`
    if (cell.valueLength > 0) return "is a Windrow store's own delete marker; use windrow export"
  }
  if (cell.timeHigh < 0 || cell.hasLatestTimestamp)
    return `has the timestamp ${cell.timestamp}, outside 0 to 2^63-2`
  const end = cell.valueEnd + TAGS_LENGTH_BYTES + cell.tagsLength
  for (let at = end - cell.tagsLength; at + 2 < end; at += 2 + cell.view.getUint16(at)) {
    const what = NEEDED_TAGS.get(cell.view.getUint8(at + 2))
    if (what) return `has ${what}, which Windrow does not support`
  }
  return undefined
}

/** Fails for a cell that the store could not keep as it is meant. */
export function checkLoadable(cell: Cell): void {
  const what = objection(cell)
  if (what === undefined) return
  const place = [cell.row(), cell.family(), cell.qualifier()].map(printable)
  throw new InputError(
    'INVALID_ARGUMENT',
    `The cell '${place[1]}:${place[2]}' of row '${place[0]}' ${what}`,
  )
}
