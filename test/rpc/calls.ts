import { MutationEncoder } from '../../src/client/mutation-encoder.js'
import type { Mutation } from '../../src/index.js'
import { bytesOf } from '../../src/model/bytes.js'
import { LATEST_OF_EVERYTHING } from '../../src/region/read-spec.js'

const encoder = new MutationEncoder()

export function packed(row: string, ...mutations: Mutation[]) {
  return Buffer.from(bytesOf(encoder.start().startRow(row).mutate(mutations).finish().pieces[0]!))
}

export function scanRequest(changes: object = {}) {
  return {
    spec: LATEST_OF_EVERYTHING,
    position: { range: { startRow: Buffer.alloc(0), endRow: Buffer.alloc(0) } },
    reversed: false,
    maxRows: Infinity,
    maxBytes: 1000,
    output: 'rows',
    ...changes,
  }
}

/** What it takes to make a call: a right and its scope, any token, or the servers' secret. */
export type Need = `${'read' | 'write' | 'admin'} ${string}` | 'anyone' | 'secret'

/** A valid call of each method, given a region of `table` in `namespace` and its snapshot s. */
export function validCalls(namespace: string, table: string, region: number) {
  const row = Buffer.from('r')
  const schema = {
    families: { f: { versions: 2, ttlSeconds: 1000 } },
    splits: [Buffer.from('m'), 'x'],
  }
  const file = 'data/t-1/2/f-3/0123456789abcdef'
  const rows = { startRow: Buffer.alloc(0), endRow: Buffer.alloc(0) }
  const reference = {
    ...rows,
    path: file,
    familyId: 3,
    sizeBytes: 1,
    traits: 0,
    agedFromMs: 0,
    isMajor: false,
  }
  const image = {
    table: { name: 'restored', enabled: true, families: [{ id: 3, name: 'f' }] },
    regions: [{ ...rows, contents: { files: [reference], flushedSequenceId: 1, highestStamp: 1 } }],
  }
  const calls: Record<string, [Need, ...args: unknown[]]> = {
    directions: ['anyone'],
    listTables: ['anyone'],
    listNamespaces: ['anyone'],
    listSnapshots: ['anyone'],
    status: ['read *'],
    locate: [`read ${table}`, table],
    get: [`read ${table}`, region, row, null],
    scan: [`read ${table}`, region, scanRequest()],
    regionStatus: [`read ${table}`, region],
    mutate: [`write ${table}`, region, packed('r', { put: { 'f:q': 'v' } }), ['c', 1, 0, []]],
    startLoad: [`write ${table}`, region],
    addToLoad: [
      `write ${table}`,
      region,
      'load',
      packed('r', { put: { 'f:q': 'v' }, timestamp: 1 }),
    ],
    endLoad: [`write ${table}`, region, 'load', true],
    flush: [`admin ${table}`, region],
    compact: [`admin ${table}`, region, { major: true, family: 'f' }],
    sweep: ['admin of anything'],
    balance: ['admin *'],
    setBalancing: ['admin *', true],
    moveRegion: ['admin *', table, region, 'local'],
    alterTable: [`admin ${table}`, table, { families: { g: { versions: 1 } } }],
    setTableEnabled: [`admin ${table}`, table, true],
    createSnapshot: [`admin ${table}`, table, 'other'],
    readSnapshot: [`admin ${table}`, 's'],
    readSnapshotFile: [`admin ${table}`, 's', file, 0],
    startRestore: [
      'admin *',
      { namespaces: [{ name: 'n', attributes: {} }], tables: [image], snapshots: [] },
    ],
    addToRestore: ['admin *', 'restore', file, { bytes: row, fileBytes: 1 }],
    endRestore: ['admin *', 'restore', true],
    verify: ['admin *'],
    cloneSnapshot: [`admin @${namespace}`, 's', `${table}2`],
    restoreSnapshot: [`admin ${table}`, 's'],
    deleteSnapshot: [`admin ${table}`, 's'],
    mergeRegions: [`admin ${table}`, table, [region, region + 1]],
    splitRegion: [`admin ${table}`, table, region, row],
    truncateTable: [`admin ${table}`, table, true],
    dropTable: [`admin ${table}`, table],
    createTable: [`admin ${table}`, table, schema],
    createNamespace: [`admin @${namespace}`, namespace, { owner: 'kim' }],
    alterNamespace: [`admin @${namespace}`, namespace, { owner: null }],
    dropNamespace: [`admin @${namespace}`, namespace],
    adopt: ['secret', 'server', 'master'],
    heartbeat: ['secret', 'server', 'master'],
    obey: ['secret', 'server', 'master', 'flush', [region]],
  }
  return Object.entries(calls).map(([method, [need, ...args]]) => ({ method, need, args }))
}
