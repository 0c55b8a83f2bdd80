import { compareBytes, printable, Slab } from '../../model/bytes.js'
import {
  type Cell,
  CellType,
  cellTypeName,
  LENGTHS_BYTES,
  TAGS_LENGTH_BYTES,
} from '../../model/cell.js'
import type { Wait } from '../../model/cursor.js'
import type { FamilyDescriptor } from '../../model/descriptors.js'
import { invalid } from '../../model/errors.js'
import { MAX_CELL_BYTES, MIB } from '../../model/limits.js'
import type { ForwardCursor } from '../../region/merged-cursor.js'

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

function refuse(cell: Cell, what: string): never {
  const [row, family, qualifier] = [cell.row(), cell.family(), cell.qualifier()].map(printable)
  throw invalid(`The cell '${family}:${qualifier}' of row '${row}' ${what}`)
}

/** Fails for a cell that the store could not keep as it is meant. */
export function checkLoadable(cell: Cell): void {
  const what = objection(cell)
  if (what !== undefined) refuse(cell, what)
}

export function deletesOneVersion({ type }: Cell): boolean {
  return type === CellType.Delete || type === CellType.DeleteFamilyVersion
}

/** Fails for a cell that would make the wrong ones survive, whether or not it does itself. */
export class CheckedCursor implements ForwardCursor {
  cell: Cell | undefined = undefined
  private readonly name: DataView

  constructor(
    private readonly source: ForwardCursor,
    private readonly family: FamilyDescriptor,
  ) {
    this.name = new Slab(Buffer.from(family.name)).view
  }

  next(): Wait {
    return this.check(this.source.next())
  }

  seek(key: Cell): Wait {
    return this.check(this.source.seek(key))
  }

  skipWrittenUpTo(): Wait {
    return undefined
  }

  private check(wait: Wait): Wait {
    if (wait) return wait.then(() => this.check(undefined))
    const { name, family } = this
    const cell = (this.cell = this.source.cell)
    if (!cell) return undefined
    if (
      compareBytes(name, 0, name.byteLength, cell.view, cell.familyOffset, cell.familyLength) !== 0
    ) {
      refuse(cell, `is in an HFile of family ${family.name}`)
    }
    // HBase works out from the order of writing what had been pushed out, where we store markers.
    if (family.newVersionBehavior && family.versions < Infinity && deletesOneVersion(cell)) {
      refuse(
        cell,
        'deletes one version under NEW_VERSION_BEHAVIOR. Run major_compact in HBase first',
      )
    }
    return undefined
  }
}
