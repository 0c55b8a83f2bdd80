import assert from 'node:assert'
import { pack, unpack } from 'msgpackr'
import { Verdict } from '../../src/filter/filter-run.js'
import { startFilter } from '../../src/filter/start.js'
import { toFilter } from '../../src/filter/to-filter.js'
import type { Filter } from '../../src/filter/tree.js'
import { Slab } from '../../src/model/bytes.js'
import { Cell, CellType } from '../../src/model/cell.js'

/** Each character of a string stands for one byte, so `<` is the order of bytes. */
export interface PlainCell {
  row: string
  family: string
  qualifier: string
  timestamp: bigint
  value: string
}

export interface DriveOptions {
  reversed?: boolean
  /** Asked at each hint. False steps instead, and offers what the hint would have passed over. */
  seeks?: () => boolean
  /** Asked wherever the contract lets a run be saved and resumed. */
  resumes?: () => boolean
}

export const bytesOf = (text: string) => Buffer.from(text, 'latin1')
export const textOf = (bytes: Uint8Array) => Buffer.from(bytes).toString('latin1')

function packCell({ row, family, qualifier, timestamp, value }: PlainCell): Cell {
  const head = `${row}${String.fromCharCode(family.length)}${family}${qualifier}`
  const bytes = Buffer.alloc(10 + head.length + 9 + value.length)
  let at = bytes.writeInt32BE(2 + head.length + 9)
  at = bytes.writeInt32BE(value.length, at)
  at = bytes.writeUInt16BE(row.length, at)
  at += bytes.write(head, at, 'latin1')
  at = bytes.writeBigInt64BE(timestamp, at)
  at = bytes.writeUInt8(CellType.Put, at)
  bytes.write(value, at, 'latin1')
  return new Cell().pointAt(new Slab(bytes), 0)
}

function unpackCell(cell: Cell): PlainCell {
  return {
    row: textOf(cell.row()),
    family: textOf(cell.family()),
    qualifier: textOf(cell.qualifier()),
    timestamp: cell.timestamp,
    value: textOf(cell.value()),
  }
}

/** Lends the cell for one call, then overwrites it, as a cursor that moves on may. */
function lend<T>(plain: PlainCell, use: (cell: Cell) => T): T {
  const cell = packCell(plain)
  const result = use(cell)
  cell.slab.bytes.fill(0xee)
  return result
}

/** Reads sorted rows through a filter as filter-run.ts says, and counts what it had to offer. */
export function drive(
  input: string | Uint8Array | Filter,
  rows: PlainCell[][],
  { reversed = false, seeks = () => true, resumes = () => false }: DriveOptions = {},
) {
  const filter = unpack(pack(toFilter(input))) as Filter
  let run = startFilter(filter, { reversed, state: undefined })
  const maybeResume = () => {
    if (resumes()) run = startFilter(filter, { reversed, state: unpack(pack(run.save())) })
  }
  const result = { cells: [] as PlainCell[], rowsOffered: 0, cellsOffered: 0 }

  function passedOver(verdict: Verdict, from: PlainCell): (cell: PlainCell) => boolean {
    if (verdict === Verdict.Include || verdict === Verdict.Skip || !seeks()) return () => false
    if (verdict === Verdict.NextFamily) return (cell) => cell.family === from.family
    const target =
      verdict === Verdict.SeekColumn ? textOf(run.nextQualifier) : `${from.qualifier}\0`
    assert(target > from.qualifier, 'a seek leads forward')
    return (cell) => cell.family === from.family && cell.qualifier < target
  }

  function readRow(row: PlainCell[]): PlainCell[] {
    let included: PlainCell[] = []
    let isPassedOver: (cell: PlainCell) => boolean = () => false
    for (const cell of row) {
      if (run.finished) break
      if (isPassedOver(cell)) continue
      result.cellsOffered++
      const verdict = lend(cell, (packed) => run.judge(packed))
      if (verdict === Verdict.Include || verdict === Verdict.IncludeAndNextColumn) {
        included.push(run.replacedValue ? { ...cell, value: textOf(run.replacedValue) } : cell)
      }
      isPassedOver = passedOver(verdict, cell)
      if (!run.holdsRows) maybeResume()
    }
    const sent = included.length
    if (run.pruneRow) included = run.pruneRow(included.map(packCell)).map(unpackCell)
    if (!run.endRow()) included = []
    assert(run.holdsRows || included.length === sent, 'only a run that holds rows takes cells back')
    return included
  }

  let nextRow: string | undefined
  for (const row of reversed ? rows.toReversed() : rows) {
    if (run.finished) break
    const key = row[0]!.row
    if (nextRow !== undefined && key < nextRow !== reversed) continue
    result.rowsOffered++
    nextRow = undefined
    if (lend(row[0]!, (packed) => run.startRow(packed))) {
      result.cells.push(...readRow(row))
    } else if (!run.finished && run.nextRow && seeks()) {
      nextRow = textOf(run.nextRow)
      assert(key < nextRow !== reversed, 'a seek leads away from the row')
    }
    maybeResume()
  }
  return result
}

/** A row from cells written as `family:qualifier@timestamp=value`; the last two may be left out. */
export function row(key: string, ...cells: string[]): PlainCell[] {
  return cells.map((text) => {
    const [, family, qualifier, timestamp, value] = /^(.*?):(.*?)(?:@(\d+))?(?:=(.*))?$/s.exec(
      text,
    )!
    return {
      row: key,
      family: family!,
      qualifier: qualifier!,
      timestamp: BigInt(timestamp ?? 1),
      value: value ?? '',
    }
  })
}
