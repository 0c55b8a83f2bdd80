import { type Database, defineTable, filters, open, type Row, t } from 'windrow'
import { inTemporaryFolder, keyOf, median, rounded } from './support.js'

/*
 * What typed tables cost over the byte level. Both sides store the same cells and give the caller
 * the same objects; the byte level is written by hand, and checks nothing. Rounds alternate, and
 * are timed in CPU time, which for a served store includes the server's.
 */

const USERS = 200
const POSTS_PER_USER = 100
const ROWS = USERS * POSTS_PER_USER
const BATCH = 500
const SCANNED = 5000
const PAGE = 50
const CALLERS = 32
const ROUNDS = 61

const posts = defineTable('posts', {
  key: [t.string, t.date.desc()],
  families: {
    p: { title: t.string, body: t.string, edited: t.date, likes: t.counter },
    tags: t.map(t.string),
  },
})
const settings = defineTable('settings', { key: [t.string], families: { s: { value: t.string } } })

const BODY = 'Lorem ipsum dolor sit amet. '.repeat(4)
const EDITED = new Date(Date.UTC(2026, 0, 1))
const USER_NAMES = Array.from({ length: USERS }, (_, i) => keyOf(i))
const NAMES = Array.from({ length: ROWS }, (_, i) => keyOf(i))
const KEYS = NAMES.map(
  (_, i) => [USER_NAMES[i % USERS]!, new Date(EDITED.getTime() + 1000 * i)] as const,
)
const WIDE = ['wide', EDITED] as const
const TAGS = new Map(NAMES.slice(0, PAGE).map((each) => [each, each]))
const TOP = 2n ** 63n - 1n

function rowKey([user, date]: readonly [string, Date]): Buffer {
  const bytes = Buffer.allocUnsafe(Buffer.byteLength(user) + 9)
  const end = bytes.write(user)
  bytes[end] = 0
  bytes.writeBigUInt64BE(TOP - BigInt(date.getTime()), end + 1)
  return bytes
}

function long(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(8)
  bytes.writeBigInt64BE(BigInt(value))
  return bytes
}

function postOf(row: Row): object {
  const { buffer, byteOffset, length } = row.key
  const key = Buffer.from(buffer, byteOffset, length)
  const date = new Date(Number(TOP - key.readBigUInt64BE(length - 8)))
  return {
    key: [key.toString('utf8', 0, length - 9), date],
    title: row.text('p:title'),
    body: row.text('p:body'),
    edited: new Date(Number(row.counter('p:edited'))),
    likes: Number(row.counter('p:likes')),
  }
}

/** Does the `i`th piece of work. */
type Work = (i: number) => Promise<unknown>

interface Job {
  readonly calls: number
  readonly callers?: number
  readonly bytes: Work
  readonly typed: Work
}

async function jobsIn(db: Database): Promise<Record<string, Job>> {
  const [table, small] = [await db.ensure(posts), await db.ensure(settings)]
  const { bytes } = table
  const key = (i: number): (typeof KEYS)[number] => KEYS[(i * 7919) % ROWS]!
  const name = (i: number): string => NAMES[(i * 7919) % ROWS]!
  const values = (i: number) => ({ p: { title: name(i), body: BODY, edited: EDITED, likes: i } })
  const cells = (i: number) => ({
    'p:title': name(i),
    'p:body': BODY,
    'p:edited': long(EDITED.getTime()),
    'p:likes': long(i),
  })
  const batch = <T>(i: number, make: (i: number) => T): T[] =>
    Array.from({ length: BATCH }, (_, j) => make(i * BATCH + j))

  await table.putMany(KEYS.map((_, i) => ({ key: key(i), values: values(i) })))
  await table.put(WIDE, { tags: new Map(NAMES.map((each) => [each, each])) })
  await small.putMany(NAMES.map((each) => ({ key: [each], values: { s: { value: BODY } } })))
  await Promise.all([bytes.flush(), small.bytes.flush()])

  return {
    'get a row of one string': {
      calls: 2000,
      callers: CALLERS,
      bytes: async (i) => (await small.bytes.get(name(i)))!.text('s:value'),
      typed: async (i) => (await small.get([name(i)]))!.s.value,
    },
    'get a row of four fields': {
      calls: 2000,
      callers: CALLERS,
      bytes: async (i) => postOf((await bytes.get(rowKey(key(i))))!),
      typed: (i) => table.get(key(i)),
    },
    'get one field': {
      calls: 2000,
      callers: CALLERS,
      bytes: async (i) =>
        (await bytes.get(rowKey(key(i)), { columns: ['p:title'] }))!.text('p:title'),
      typed: async (i) => (await table.get(key(i), { select: ['p:title'] }))!.p.title,
    },
    'scan 5,000 rows': {
      calls: 1,
      async bytes() {
        let last
        for await (const row of bytes.scan({ columns: ['p'], limit: SCANNED })) last = postOf(row)
        return last
      },
      async typed() {
        let last
        for await (const row of table.scan({ select: ['p'], limit: SCANNED })) last = row
        return last
      },
    },
    'a page of 50 rows': {
      calls: 80,
      async bytes(i) {
        const scan = bytes.scan({ prefix: `${key(i)[0]}\0`, limit: PAGE + 1 })
        const rows = (await scan.toArray()).slice(0, PAGE)
        return [rows.map(postOf), Buffer.from(rows.at(-1)!.key).toString('base64url')]
      },
      typed: (i) => table.scan({ prefix: [key(i)[0]] }).page(PAGE),
    },
    'a page of 50 columns': {
      calls: 200,
      async bytes(i) {
        const filter = filters.columnPagination(PAGE + 1, name(i))
        const row = await bytes.get(rowKey(WIDE), { columns: ['tags'], filter })
        return row!.cells.map((cell) => [cell.qualifierText, cell.timestamp, cell.valueText])
      },
      typed: (i) => table.cells(WIDE, 'tags', { start: name(i) }).page(PAGE),
    },
    'put a row of one string': {
      calls: 500,
      callers: CALLERS,
      bytes: (i) => small.bytes.put(name(i), { 's:value': BODY }),
      typed: (i) => small.put([name(i)], { s: { value: BODY } }),
    },
    'put a row of four fields': {
      calls: 500,
      callers: CALLERS,
      bytes: (i) => bytes.put(rowKey(key(i)), cells(i)),
      typed: (i) => table.put(key(i), values(i)),
    },
    'putMany of 500 such rows': {
      calls: 1,
      bytes: (i) => bytes.putMany(batch(i, (j) => ({ row: rowKey(key(j)), cells: cells(j) }))),
      typed: (i) => table.putMany(batch(i, (j) => ({ key: key(j), values: values(j) }))),
    },
    'putMany of 500 rows of one string': {
      calls: 4,
      bytes: (i) =>
        small.bytes.putMany(batch(i, (j) => ({ row: name(j), cells: { 's:value': BODY } }))),
      typed: (i) =>
        small.putMany(batch(i, (j) => ({ key: [name(j)], values: { s: { value: BODY } } }))),
    },
    'put 50 columns of a map': {
      calls: 64,
      callers: CALLERS,
      bytes: (i) =>
        bytes.put(
          rowKey(key(i)),
          Array.from(TAGS, ([qualifier, value]) => ({ family: 'tags', qualifier, value })),
        ),
      typed: (i) => table.put(key(i), { tags: TAGS }),
    },
    increment: {
      calls: 300,
      callers: CALLERS,
      bytes: (i) => bytes.increment(rowKey(key(i)), 'p:likes'),
      typed: (i) => table.increment(key(i), 'p:likes'),
    },
  }
}

let nextCall = 0

async function microsecondsPerCall({ calls, callers = 1 }: Job, work: Work): Promise<number> {
  const end = nextCall + calls
  const keepCalling = async (): Promise<void> => {
    while (nextCall < end) await work(nextCall++)
  }
  const before = process.cpuUsage()
  await Promise.all(Array.from({ length: callers }, keepCalling))
  const { user, system } = process.cpuUsage(before)
  return (user + system) / calls
}

async function compare(where: string, db: Database): Promise<void> {
  const lines: Record<string, object> = {}
  for (const [name, job] of Object.entries(await jobsIn(db))) {
    const times = { bytes: [] as number[], typed: [] as number[] }
    for (let round = 0; round < ROUNDS; round++) {
      for (const side of round % 2 ? (['bytes', 'typed'] as const) : (['typed', 'bytes'] as const))
        times[side].push(await microsecondsPerCall(job, job[side]))
    }
    const ratio = median(times.typed.map((time, round) => time / times.bytes[round]!))
    lines[name] = {
      'bytes, µs': rounded(median(times.bytes)),
      'typed, µs': rounded(median(times.typed)),
      'cost, %': Math.round(100 * ratio) - 100,
    }
  }
  console.log(`\nTyped tables against the byte level, ${where}: CPU time of a call`)
  console.table(lines)
}

export async function run(): Promise<void> {
  await inTemporaryFolder(async (folder) => {
    await using db = await open(folder)
    await compare('embedded', db)
  })
  await inTemporaryFolder(async (folder) => {
    await using host = await open(folder)
    await using db = await open((await host.listen({ port: 0 })).url)
    await compare('served', db)
  })
}
