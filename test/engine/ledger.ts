import assert from 'node:assert/strict'
import type { Database, Table } from '../../src/index.js'

/*
 * Writes whose loss, or partial arrival, can be seen afterwards. Write number n of a row sets a cell
 * in each of two families to n and adds 1 to the row's counter. Every seventh first deletes what
 * the families held.
 */
export const LEDGER_FAMILIES = { left: {}, right: { versions: 1 }, count: { versions: 1 } }
const WIPE_EVERY = 7

export function writeEntry(table: Table, row: string, n: number, padding = 0) {
  const value = String(n).padEnd(padding)
  return table.mutate(row, [
    ...(n % WIPE_EVERY === 0 ? [{ delete: { columns: ['left', 'right'] } }] : []),
    { put: { [`left:${n % WIPE_EVERY}`]: value, 'right:': value } },
    { increment: 'count:' },
  ])
}

/** The row's last write that was acknowledged, and the last that was begun. */
export interface Progress {
  acknowledged: number
  begun: number
}

/** Fails unless each row is exactly as one of its writes left it, no earlier than the last acknowledged. */
export async function expectLedger(db: Database, name: string, rows: Map<string, Progress>) {
  const table = db.table(name)
  const stored = new Map((await table.scan().toArray()).map((row) => [row.keyText, row]))
  for (const key of stored.keys()) assert(rows.has(key), `${key} was never written`)
  for (const [key, { acknowledged, begun }] of rows) {
    const row = stored.get(key)
    const n = Number(row?.counter('count:') ?? 0)
    assert(n >= acknowledged, `${key} lost an acknowledged write: ${n} of ${acknowledged}`)
    assert(n <= begun, `${key} has a write twice: ${n} of ${begun}`)
    const since = Math.max(n - (n % WIPE_EVERY), 1)
    const left = Array.from({ length: n + 1 - since }, (_, i) => since + i)
    const values = row?.cells.slice(1).map((cell) => Number(Buffer.from(cell.value))) ?? []
    assert.deepEqual(values, n === 0 ? [] : [...left, n], `${key} is half written`)
  }
}
