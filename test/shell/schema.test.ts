import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryFolder, TestStore, text } from '../support/store.js'
import { runScript } from './run.js'

test.each([false, true])('create reads back what describe prints (hbase2: %s)', async (hbase2) => {
  const { db } = await TestStore.open()
  const described = async (table: string, specs: string) => {
    const script = `create '${table}', ${specs}\ndescribe '${table}'`
    const { stdout, status, output } = await runScript(db, script, { hbase2 })
    expect(status, output).toBe(0)
    const settings = /TABLE_ATTRIBUTES => (.*)\}$/m.exec(stdout)![1]
    return [...stdout.match(/^\{NAME.*/gm)!, settings].join(', ')
  }
  const printed = await described(
    'first',
    `{NAME => 'f', VERSIONS => 2147483647, TTL => 90061, NEW_VERSION_BEHAVIOR => ${hbase2},
      BLOCKSIZE => 70000, COMPRESSION => 'snappy', BLOOMFILTER => 'NONE', IS_MOB => true,
      METADATA => {"it's" => 'a\\\\b'}, CONFIGURATION => {'a.b' => 1}}, 'g',
      {MAX_FILESIZE => '10GB', DURABILITY => 'SKIP_WAL', READONLY => true, PRIORITY => 3}`,
  )
  expect(printed).toContain("TTL => '90061 SECONDS (1 DAY 1 HOUR 1 MINUTE 1 SECOND)'")
  expect(await described('second', printed)).toBe(printed)
})

async function createFromFile(content: string) {
  const { db } = await TestStore.open()
  const path = join(await temporaryFolder(), 'splits.txt')
  await writeFile(path, content)
  return { db, ...(await runScript(db, `create 't', 'f', SPLITS_FILE => '${path}'`)) }
}

test.each([
  ['with an escape', 'g\n\\x70\n'],
  ['with no last line break', 'g\np'],
  ['with blank lines, out of order', '\np\n  \ng\n\n'],
  ['with CRLF and a BOM', '\ufeffg\r\np\r\n'],
  ['with CR alone', 'g\rp\r'],
])('a SPLITS_FILE is read %s', async (_, content) => {
  const { db } = await createFromFile(content)
  const regions = await db.table('t').regions()
  expect(regions.map(({ startRow }) => text(startRow))).toEqual(['', 'g', 'p'])
})

test.each([
  ['', 'holds no keys'],
  ['g \np\n', 'starts or ends with a blank'],
])('a SPLITS_FILE of %j is refused', async (content, message) => {
  const { db, stderr } = await createFromFile(content)
  expect(stderr).toContain(message)
  expect(await db.listTables()).toEqual([])
})
