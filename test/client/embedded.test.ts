import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { afterAll, beforeAll, describe } from 'vitest'
import { type Database, open } from '../../src/index.js'
import { describeClient } from './contract.js'

const folder = mkdtempSync(`${tmpdir()}/windrow-`)
afterAll(() => rmSync(folder, { recursive: true }))

describe.for([
  ['in memory', 'memory:'],
  ['in a folder', folder],
] as const)('a store %s', ([, location]) => {
  let db: Database
  beforeAll(async () => void (db = await open(location)))
  afterAll(() => db.close())
  describeClient(() => db)
})
