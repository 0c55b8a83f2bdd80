import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { windrowWith } from '../cli/bin.js'
import { temporaryFolder } from '../support/store.js'
import { runShell, sharedHBase } from './hbase.js'

const SCAN = "scan 'moving', VERSIONS => 10"

const cellsIn = (output: string) =>
  output
    .split('\n')
    .flatMap((line) => /^ (\S+) +(column=.*?) *$/.exec(line)?.slice(1).join(' ') ?? [])

test('a table that HBase wrote, and has half split, moves over with one command', async () => {
  const server = await sharedHBase()
  const hbase = await runShell(
    server,
    `create 'moving', { NAME => 'a', VERSIONS => 2, COMPRESSION => 'ZSTD', DATA_BLOCK_ENCODING => 'FAST_DIFF' }, { NAME => 'b', VERSIONS => 3, NEW_VERSION_BEHAVIOR => true }, { NAME => 'c', COMPRESSION => 'GZ' }, { SPLITS => ['r1'], COMPACTION_ENABLED => false }
    t = get_table 'moving'
    write = lambda { |round| (0...30).each { |i| %w[a b c].each { |f| t.put "r#{i}\\xFE".b, "#{f}:q", "v#{round}", 1000 * round } } }
    (1..3).each { |round| write.call(round); flush 'moving' }
    (0...30).step(4) { |i| t.deleteall "r#{i}\\xFE".b, nil, 3500 }
    (1...30).step(4) { |i| t.delete "r#{i}\\xFE".b, 'a:q', 3000 }
    flush 'moving'
    split 'moving', 'r2'
    sleep 0.1 until get_splits('moving').size == 2
    write.call(3)
    t.put 'r29', 'c:q', 'late', 5000
    ${SCAN}
    disable 'moving'`,
  )
  expect(hbase.status, hbase.stderr).toBe(0)
  const expected = cellsIn(hbase.stdout)
  expect(expected.length).toBeGreaterThan(100)

  const folder = await temporaryFolder()
  cpSync(join(server.rootFolder, 'data/default/moving'), join(folder, 'moving'), {
    recursive: true,
  })
  const names = readdirSync(join(folder, 'moving'), { recursive: true, encoding: 'utf8' })
  expect(names.filter((name) => /\/[0-9a-f]+\.[0-9a-f]{32}$/.test(name))).not.toEqual([])

  const imported = await windrowWith({}, folder, 'import', '--hfiles', 'moving', 'moving').finish()
  expect(imported.status, imported.stderr).toBe(0)
  const shown = await windrowWith({ TZ: 'UTC' }, folder, 'shell', '--hbase2').finish(
    `${SCAN}\ndescribe 'moving'\n`,
  )
  expect(cellsIn(shown.stdout)).toEqual(expected)
  expect(shown.stdout).toMatch(/NAME => 'b'.*'NEW_VERSION_BEHAVIOR' => 'true'/)
})
