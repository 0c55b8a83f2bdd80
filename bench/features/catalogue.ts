import assert from 'node:assert/strict'
import type { Compression, RowPut, Table, TableOptions } from 'windrow'
import { keyOf, valueOf } from '../support.js'

/** Something to time on table t, with `size` of whatever it is about. */
export interface Task {
  readonly name: string
  /** How many units of work it does. */
  readonly units: number
  run(table: Table): Promise<unknown>
  /** The same work in the shell. */
  readonly shell?: string
}

/** Tasks that share a table, and run in order. */
export type Feature = (scale: number) => {
  readonly schema: TableOptions
  readonly tasks: readonly Task[]
}

const BATCH = 1000
const PLAIN = { families: { f: {} } }

async function inBatches(
  count: number,
  write: (numbers: number[]) => Promise<unknown>,
): Promise<void> {
  for (let first = 0; first < count; first += BATCH) {
    await write(Array.from({ length: Math.min(BATCH, count - first) }, (_, i) => first + i))
  }
}

function load(name: string, units: number, rowOf: (i: number) => RowPut): Task {
  return {
    name,
    units,
    run: (table) => inBatches(units, (numbers) => table.putMany(numbers.map(rowOf))),
  }
}

function scan(
  name: string,
  units: number,
  options: Parameters<Table['scan']>[0] = {},
  inShell = '',
): Task {
  const run = async (table: Table): Promise<void> => {
    for await (const _rows of table.scan(options).batches());
  }
  return { name, units, run, shell: `scan 't'${inShell && `, ${inShell}`}` }
}

function repeat(
  name: string,
  units: number,
  call: (table: Table, i: number) => Promise<unknown>,
  inShell: string,
): Task {
  const run = async (table: Table): Promise<void> => {
    for (let i = 0; i < units; i++) await call(table, i)
  }
  return { name, units, run, shell: `${units}.times { |i| ${inShell} }` }
}

const flush = (name: string, units: number): Task => ({
  name,
  units,
  run: (table) => table.flush(),
})
const padded = (i: number): string => String(i).padStart(9, '0')
const small = (row: string, i: number): RowPut => ({ row, cells: { 'f:v': valueOf(i, 20) } })

const FILTERS = [
  "RowFilter(=, 'substring:99999')",
  "RowFilter(=, 'regexstring:9{5}$')",
  "PrefixFilter('user0000001')",
  "InclusiveStopFilter('user000001')",
  "MultiRowRangeFilter('user0000001', true, 'user0000002', false)",
  "FuzzyRowFilter('user????????1234', '0000111111110000')",
  'PageFilter(10)',
  "FamilyFilter(=, 'binary:g')",
  "QualifierFilter(=, 'binary:z')",
  "ColumnPrefixFilter('z')",
  "MultipleColumnPrefixFilter('y', 'z')",
  "ColumnRangeFilter('y', true, 'z', false)",
  'ColumnPaginationFilter(1, 5)',
  'ColumnCountGetFilter(1)',
  'FirstKeyOnlyFilter()',
  'KeyOnlyFilter()',
  'TimestampsFilter(1, 2)',
  "ValueFilter(=, 'substring:absent')",
  "ColumnValueFilter('f', 'b', =, 'binary:absent')",
  "SingleColumnValueFilter('f', 'b', =, 'binary:absent')",
  "SingleColumnValueExcludeFilter('f', 'b', =, 'binary:absent')",
  "DependentColumnFilter('f', 'z')",
  "SKIP ValueFilter(=, 'binary:absent')",
  "WHILE ValueFilter(=, 'binary:absent')",
]

function codec(compression: Compression): Feature {
  return (scale) => {
    const rows = 20_000 * scale
    const text = (i: number): string => `The page ${i} links to ${keyOf(i)}. `.repeat(8)
    return {
      schema: { families: { f: { compression } } },
      tasks: [
        load(`${compression}: load`, rows, (i) => ({ row: keyOf(i), cells: { 'f:v': text(i) } })),
        flush(`${compression}: flush`, rows),
        scan(`${compression}: scan`, rows),
      ],
    }
  }
}

function keyed(name: string, keyFor: (i: number) => string, inShell: string): Feature {
  return (scale) => {
    const rows = 50_000 * scale
    const find = async (table: Table, i: number): Promise<void> =>
      assert(await table.get(keyFor((i * 7919) % rows)))
    return {
      schema: PLAIN,
      tasks: [
        load(`${name}: load`, rows, (i) => small(keyFor(i), i)),
        flush(`${name}: flush`, rows),
        repeat(`${name}: get`, 5000, find, `get 't', ${inShell} % (i * 7919 % ${rows})`),
        repeat(
          `${name}: miss`,
          5000,
          (table, i) => table.get(`${keyFor(i)}?`),
          `get 't', ${inShell} % i + '?'`,
        ),
        scan(`${name}: scan`, rows),
        scan(`${name}: reversed scan`, rows, { reversed: true }, 'REVERSED => true'),
      ],
    }
  }
}

export const FEATURES: readonly Feature[] = [
  (scale) => {
    const columns = 50_000 * scale
    const column = (i: number): string => `f:${padded((i * 7919) % columns)}`
    return {
      schema: PLAIN,
      tasks: [
        load('wide row: load', columns, (i) => ({ row: 'r', cells: { [column(i)]: 'value' } })),
        flush('wide row: flush', columns),
        scan('wide row: read all', columns),
        repeat(
          'wide row: one column',
          5000,
          (table, i) => table.get('r', { columns: [column(i)] }),
          `get 't', 'r', 'f:%09d' % (i * 7919 % ${columns})`,
        ),
      ],
    }
  },
  (scale) => {
    const versions = 50_000 * scale
    return {
      schema: { families: { f: { versions: 'all' } } },
      tasks: [
        load('deep versions: load', versions, (i) => ({ ...small('r', i), timestamp: i })),
        flush('deep versions: flush', versions),
        scan('deep versions: read all', versions, { versions: 'all' }, `VERSIONS => ${versions}`),
        repeat('deep versions: newest', 5000, (table) => table.get('r'), "get 't', 'r'"),
      ],
    }
  },
  (scale) => {
    const jobs = 100_000 * scale
    return {
      schema: PLAIN,
      tasks: [
        load('queue: load', jobs + 1, (i) => small(padded(i), i)),
        {
          name: 'queue: delete',
          units: jobs,
          run: (table) => inBatches(jobs, (numbers) => table.deleteMany(numbers.map(padded))),
        },
        scan('queue: pass its tombstones', jobs, { limit: 1 }, 'LIMIT => 1'),
        {
          name: 'queue: major compaction',
          units: jobs,
          run: (table) => table.compact({ major: true }),
        },
      ],
    }
  },
  keyed(
    'URL keys',
    (i) => `org.example.www/docs/reference/api/${i}/index.html`,
    `'org.example.www/docs/reference/api/%d/index.html'`,
  ),
  keyed('rising keys', padded, `'%09d'`),
  (scale) => {
    const count = 20 * scale
    return {
      schema: PLAIN,
      tasks: [
        repeat(
          '1 MB values: put',
          count,
          (table, i) => table.put(`r${i}`, { 'f:v': valueOf(i, 1e6) }),
          `put 't', "r#{i}", 'f:v', 'x' * 1_000_000`,
        ),
        flush('1 MB values: flush', count),
        repeat('1 MB values: get', count, (table, i) => table.get(`r${i}`), `get 't', "r#{i}"`),
      ],
    }
  },
  (scale) => {
    const rows = 20_000 * scale
    const cells = { 'f:a': 'one', 'f:b': 'two', 'f:c': 'three' }
    const filtered = (filter: string): Task =>
      scan(filter.slice(0, 32), rows, { filter }, `FILTER => "${filter}"`)
    return {
      schema: { families: { f: {}, g: {} } },
      tasks: [
        load('filters: load', rows, (i) => ({ row: keyOf(i), cells })),
        flush('filters: flush', rows),
        ...FILTERS.map(filtered),
      ],
    }
  },
  ...(['none', 'lz4', 'snappy', 'gz'] as const).map(codec),
  (scale) => {
    const names = Array.from({ length: 20 * scale }, (_, i) => `f${i}`)
    const cells = Object.fromEntries(names.map((name) => [`${name}:v`, 'value']))
    const units = 1000 * names.length
    return {
      schema: { families: Object.fromEntries(names.map((name) => [name, {}])) },
      tasks: [
        { ...load('many families: load', 1000, (i) => ({ row: keyOf(i), cells })), units },
        flush('many families: flush', units),
        scan('many families: scan', units),
      ],
    }
  },
  (scale) => {
    const regions = 50 * scale
    const rows = 200 * regions
    return {
      schema: {
        ...PLAIN,
        splits: Array.from({ length: regions - 1 }, (_, i) => padded(200 * (i + 1))),
      },
      tasks: [
        load('many regions: load', rows, (i) => small(padded((i * 7919) % rows), i)),
        flush('many regions: flush', rows),
        scan('many regions: scan', rows),
        {
          name: 'many regions: count',
          units: rows,
          run: (table) => table.count(),
          shell: "count 't'",
        },
      ],
    }
  },
]
