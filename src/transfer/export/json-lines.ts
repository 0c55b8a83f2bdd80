import type { Slab } from '../../model/bytes.js'
import { Cell, familyName } from '../../model/cell.js'
import { ByColumn } from './by-column.js'
import type { RowPart, TableReader } from './table-reader.js'
import { textOf } from './text.js'

/*
 * The schema (table-file.ts), a line for each row or part of one, and a last line with END_KEY. Bytes are a string if
 * they are text, and otherwise {"base64":"..."}. Timestamps are strings, which no reader rounds.
 *
 *   {"row":"a","cells":[{"family":"f","qualifier":"q","timestamp":"17","value":"v","ttlMs":5000}]}
 */

/** Tells a whole export from one that was cut short in a pipe or a copy. */
export const END_KEY = 'windrowExportEnd'

function jsonOf(slab: Slab, offset: number, length: number): string {
  const text = textOf(slab, offset, length)
  if (text !== undefined) return JSON.stringify(text)
  return `{"base64":"${slab.bytes.toString('base64', offset, offset + length)}"}`
}

export async function* jsonLines(reader: TableReader, schema: string): AsyncGenerator<string> {
  const cell = new Cell()
  const openings = new ByColumn((each) => {
    const qualifier = jsonOf(each.slab, each.qualifierOffset, each.qualifierLength)
    return `{"family":${JSON.stringify(familyName(each))},"qualifier":${qualifier},"timestamp":"`
  })
  const lineOf = ({ slab, start, end }: RowPart): string => {
    cell.pointAt(slab, start)
    let line = `{"row":${jsonOf(slab, cell.rowOffset, cell.rowLength)},"cells":[`
    for (let at = start; at < end;) {
      at = cell.pointAtTagged(slab, at)
      const value = jsonOf(slab, cell.valueOffset, cell.valueLength)
      const ttl = cell.tagsLength > 0 ? `,"ttlMs":${cell.ttlMs()}` : ''
      line += `${openings.of(cell)}${cell.timestamp}","value":${value}${ttl}}${at < end ? ',' : ''}`
    }
    return `${line}]}\n`
  }

  let unsent = `${schema}\n`
  for await (const parts of reader.batches('all')) {
    yield unsent + parts.map(lineOf).join('')
    unsent = ''
  }
  yield `${unsent}{"${END_KEY}":true}\n`
}
