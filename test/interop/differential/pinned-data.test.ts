import { afterAll, beforeAll, expect, test } from 'vitest'
import type { FamilyOptions, ScanOptions } from '../../../src/index.js'
import { bytesOf } from '../../filter/driver.js'
import { times } from '../../filter/random-filters.js'
import { sharedHBase } from '../hbase.js'
import type { Operation } from './operation.js'
import { brief, column, put, remove, write } from './pins.js'
import { Twins } from './twins.js'

/* Both answers to each difference that data-differences.ts and the generator keep out. */

let twins: Twins
beforeAll(async () => void (twins = await Twins.start(await sharedHBase())))
afterAll(() => twins.close())

let tables = 0
const q = column('f:q')
const flush: Operation = { type: 'flush' }
const scan = (options: ScanOptions = {}): Operation => ({
  type: 'scan',
  options: { versions: 'all', ...options },
})
const undatedPut = (value: string) => ({ put: [{ ...q, value: bytesOf(value) }] })

async function createTable(f: FamilyOptions) {
  await twins.both({
    type: 'create',
    name: `pinned_data_${process.pid}_${tables++}`,
    families: { f },
    splits: [],
  })
}

/** What each store says to the last of the operations. */
async function answers(...operations: (Operation | Operation[])[]) {
  let last
  for (const operation of operations.flat()) last = await twins.both(operation)
  return { hbase: brief(last!.hbase), windrow: brief(last!.windrow) }
}

test('rule 1: deleting a version uncovers one that was pushed out', async () => {
  await createTable({ versions: 1 })
  const deletion = remove('r', { columns: [q], version: 2n })
  expect(await answers(put('r', 'f:q@1=old', 'f:q@2=new'), deletion, scan())).toEqual({
    hbase: 'r/f:q=old',
    windrow: '',
  })
})

test('rule 1: a time range uncovers a version that was pushed out, until a flush', async () => {
  await createTable({ versions: 1 })
  const past = scan({ timeRange: [0n, 2n] })
  expect(await answers(put('r', 'f:q@1=old', 'f:q@2=new'), past)).toEqual({
    hbase: 'r/f:q=old',
    windrow: '',
  })
  expect(await answers(flush, past)).toEqual({ hbase: '', windrow: '' })
})

test('rule 1: at a flush, a deleted version that is kept pushes out a live one', async () => {
  await createTable({ versions: 1, keepDeletedCells: true })
  const writes = [put('r', 'f:q@2=deleted'), remove('r', { columns: [q], version: 2n })]
  expect(await answers(...writes, put('r', 'f:q@1=live'), scan())).toEqual({
    hbase: 'r/f:q=live',
    windrow: 'r/f:q=live',
  })
  expect(await answers(flush, scan())).toEqual({ hbase: '', windrow: 'r/f:q=live' })
})

test('in both, a put behind a marker is lost until a major compaction drops the marker', async () => {
  await createTable({ versions: 1 })
  const putAndScan = [put('r', 'f:q@1=late'), scan()]
  expect(await answers(remove('r', { upTo: 2n }), ...putAndScan)).toEqual({
    hbase: '',
    windrow: '',
  })
  expect(await answers(flush, { type: 'compact', major: true }, ...putAndScan)).toEqual({
    hbase: 'r/f:q=late',
    windrow: 'r/f:q=late',
  })
})

test('rule 4: a delete hides a later put in its own millisecond', async () => {
  await createTable({ versions: 3 })
  expect(await answers(write('r', { delete: {} }, undatedPut('after')), scan())).toEqual({
    hbase: '',
    windrow: 'r/f:q=after',
  })
})

test('rule 4: two puts in one millisecond are one version', async () => {
  await createTable({ versions: 3 })
  expect(await answers(write('r', undatedPut('1'), undatedPut('2')), scan())).toEqual({
    hbase: 'r/f:q=2',
    windrow: 'r/f:q=2 r/f:q=1',
  })
})

test('rule 4: a step of a mutation does not see the steps before it', async () => {
  await createTable({ versions: 1 })
  const steps = write('r', undatedPut('a'), { append: q, value: bytesOf('b') })
  expect(await answers(steps, scan())).toEqual({ hbase: 'r/f:q=b', windrow: 'r/f:q=ab' })
})

test('a put to the empty qualifier brings back a deleted family', async () => {
  await createTable({ versions: 1, keepDeletedCells: true, blockSizeBytes: 1024 })
  const writes = [put('r', 'f:q@1=deleted'), remove('r', { upTo: 2n }), put('r', 'f:@3=')]
  // HBase steps only within a block that is not the file's last.
  const padding = put('s', ...times(3, () => `f:p=${'.'.repeat(1024)}`)).concat(put('t', 'f:p='))
  expect(
    await answers(put('a', 'f:q=1'), ...writes, padding, flush, scan({ columns: [q] })),
  ).toEqual({
    hbase: 'a/f:q=1 r/f:q=deleted',
    windrow: 'a/f:q=1',
  })
})

test('naming a column shows an expired version past MIN_VERSIONS', async () => {
  await createTable({ versions: 3, minVersions: 1, ttlSeconds: 3600 })
  const writes = [put('r', 'f:q@1=expired'), write('r', undatedPut('live'))]
  expect(await answers(...writes, scan({ columns: [q] }))).toEqual({
    hbase: 'r/f:q=live r/f:q=expired',
    windrow: 'r/f:q=live',
  })
})

test('a condition takes an empty value for a missing one', async () => {
  await createTable({ versions: 1 })
  const ifMissing = { ...write('r', undatedPut('x')), condition: { column: q, exists: false } }
  expect(await answers(put('r', 'f:q='), ifMissing)).toEqual({ hbase: 'true', windrow: 'false' })
})

test('a reversed scan of a prefix finds nothing', async () => {
  await createTable({ versions: 1 })
  expect(await answers(put('r1', 'f:q=1'), scan({ prefix: bytesOf('r'), reversed: true }))).toEqual(
    {
      hbase: '',
      windrow: 'r1/f:q=1',
    },
  )
})
