import Benchmark from 'benchmark'
import { MutationEncoder } from '../src/client/mutation-encoder.js'
import { Row } from '../src/client/row.js'
import { parseFilter } from '../src/filter/language.js'
import { ChunkPool } from '../src/memstore/chunk-pool.js'
import { MemStore } from '../src/memstore/memstore.js'
import { CellWriter } from '../src/model/cell-writer.js'
import { Cell, compareKeys } from '../src/model/cell.js'
import { keyOf, rounded, valueOf } from './support.js'

/* The steps that every call is made of, one at a time. */

const CELLS = 200_000

export async function run(): Promise<void> {
  const encoder = new MutationEncoder()
  const values = { 'f:v': valueOf(0, 100) }
  const encode = (row: string): Cell => {
    const { slab, start } = encoder.start().startRow(row).put(values, undefined).finish().pieces[0]!
    return new Cell().pointAt(slab, start)
  }
  const cells = Array.from({ length: CELLS }, (_, i) => encode(keyOf(i)))
  let turn = 0
  const nextCell = (): Cell => cells[turn++ % CELLS]!

  const pool = new ChunkPool(256 << 20)
  const full = new MemStore(pool)
  for (const cell of cells) full.add(cell, ++turn)
  const cursor = full.cursor(turn)
  let filling = new MemStore(pool)
  const writer = new CellWriter()
  const filter = Buffer.from("PrefixFilter('org.') AND ValueFilter(=, 'substring:docs')")

  const cases: Record<string, () => unknown> = {
    'encode a put': () => encode('user000000000001'),
    'compare two keys': () => compareKeys(nextCell(), nextCell()),
    'insert into a MemStore': () => {
      if (turn % CELLS === 0) {
        filling.free()
        filling = new MemStore(pool)
      }
      filling.add(nextCell(), turn)
    },
    'seek in a MemStore': () => cursor.seek(nextCell()),
    'copy out a row and read its value': () => {
      writer.add(nextCell())
      const { slab, start, end } = writer.take()
      return new Row(slab, start, end).value('f:v')
    },
    'parse a filter': () => parseFilter(filter),
  }
  const lines = Object.entries(cases).map(([name, fn]) => {
    const { stats, error } = new Benchmark(name, () => void fn(), { maxTime: 1 }).run()
    if (error) throw error
    return [name, { ns: rounded(stats.mean * 1e9), '± %': rounded(stats.rme) }]
  })
  console.log('\nSingle steps')
  console.table(Object.fromEntries(lines))
}
