import { describe, expect, test } from 'vitest'
import { readWholeFile } from '../../src/fs/file-system.js'
import { MemoryFileSystem } from '../../src/fs/memory.js'
import { seededRandom } from '../support/random.js'

const bytes = (text: string) => Buffer.from(text, 'latin1')
const IO_ERROR = expect.objectContaining({ code: 'IO_ERROR' })

async function contents(fs: MemoryFileSystem, path = 'f') {
  return fs.paths().includes(path) ? (await readWholeFile(fs, path)).toString('latin1') : undefined
}

/** The different things that `look` finds after many losses of power. */
async function outcomes(fs: MemoryFileSystem, look = (after) => contents(after)) {
  const random = seededRandom(1)
  const found = new Set<string | undefined>()
  for (let i = 0; i < 300; i++) found.add(await look(fs.afterPowerLoss(random)))
  return found
}

async function writing(synced: string, unsynced = '', use: 'log' | 'table' = 'table') {
  const fs = new MemoryFileSystem()
  const file = await fs.create('f', use)
  await file.append(bytes(synced))
  if (synced) await file.sync()
  await file.append(bytes(unsynced))
  return { fs, file }
}

describe('a loss of power', () => {
  test('keeps what was synced, and loses, cuts, holes or keeps the rest', async () => {
    const whole = `safe${'x'.repeat(2000)}`
    const { fs } = await writing('safe', whole.slice(4))
    const found = [...(await outcomes(fs))].map(String)
    expect(found.filter((text) => !text.startsWith('safe') || text.length > 2004)).toEqual([])
    expect(found).toContain('safe')
    expect(found).toContain(whole)
    expect(found.some((text) => /^safex{1,1999}$/.test(text))).toBe(true)
    expect(found.some((text) => text.includes(`${'\0'.repeat(512)}x`))).toBe(true)
    expect(found.some((text) => /[\x80-\xff]x{100,}$/.test(text))).toBe(true)
    expect(await contents(fs)).toBe(whole)
  })

  test('may add zeros to a log, and is final', async () => {
    const { fs } = await writing('safe', '', 'log')
    const shapes = await outcomes(fs, async (after) => {
      const text = await contents(after)
      expect(await contents(after.afterPowerLoss(() => 0))).toBe(text)
      return text!.replaceAll('\0', '0').replace(/0+/, '0')
    })
    expect(shapes).toEqual(new Set(['safe', 'safe0']))
  })

  test('may take a file that was never synced, even after a process crash', async () => {
    const { fs } = await writing('', 'data', 'log')
    const crashed = fs.afterProcessCrash()
    expect(await contents(crashed)).toBe('data')
    expect(await outcomes(crashed)).toContain(undefined)
    await crashed.recoverLog('f')
    expect(await outcomes(crashed)).toEqual(new Set(['data']))
    expect(await outcomes(fs)).toContain(undefined)
  })

  test('undoes removals in any combination, but never over a durable file', async () => {
    const fs = new MemoryFileSystem()
    for (const path of ['d/a', 'd/b', 'f']) await fs.createIfAbsent(path, bytes('old'))
    await fs.remove('d')
    await fs.remove('f')
    await fs.createIfAbsent('f', bytes('new'))
    expect(await outcomes(fs.afterProcessCrash(), async (after) => after.paths().join())).toEqual(
      new Set(['f', 'd/a,f', 'd/b,f', 'd/a,d/b,f']),
    )
    expect(await outcomes(fs)).toEqual(new Set(['new']))
  })

  test('does not bring back files without end', async () => {
    const fs = new MemoryFileSystem()
    for (const path of ['a', 'b', 'c']) {
      await fs.createIfAbsent(path, new Uint8Array(7_000_000))
      await fs.remove(path)
    }
    expect(await outcomes(fs, async (after) => after.paths()[0])).toEqual(
      new Set([undefined, 'b', 'c']),
    )
  })
})

test('a copy and its original do not see each other change', async () => {
  const { fs, file } = await writing('abc', 'd')
  const copy = fs.afterProcessCrash()
  await file.append(bytes('e'))
  fs.flipByte('f', 0, 0x20)
  const second = fs.afterProcessCrash()
  fs.truncate('f', 2)
  await file.append(bytes('!'))
  copy.flipByte('f', 1, 0x20)
  expect(await Promise.all([fs, copy, second].map((each) => contents(each)))).toEqual([
    'Ab!',
    'aBcd',
    'Abcde',
  ])
  expect([fs.usedBytes, copy.usedBytes, fs.sizeOf('f')]).toEqual([3, 4, 3])
})

test('a full disk tears an append and refuses a new file, until space is freed', async () => {
  const { fs, file } = await writing('abc')
  fs.capacityBytes = 5
  expect(() => file.append(bytes('defg'))).toThrow(expect.objectContaining({ code: 'DISK_FULL' }))
  expect(await contents(fs)).toBe('abcde')
  await expect(fs.createIfAbsent('g', bytes('x'))).rejects.toMatchObject({ code: 'DISK_FULL' })
  expect(await fs.createIfAbsent('f', bytes('x'))).toBe(false)
  await fs.remove('f')
  expect(await fs.createIfAbsent('g', bytes('x'))).toBe(true)
  expect(fs.usedBytes).toBe(1)
})

describe('an intercept', () => {
  test('sees every call', async () => {
    const fs = new MemoryFileSystem()
    const seen: string[] = []
    fs.intercept = ({ name, path }) => void seen.push(`${name} ${path}`)
    const file = await fs.create('d/f', 'log')
    await file.append(bytes('x'))
    await file.sync()
    await file.close()
    await fs.createIfAbsent('g', bytes('x'))
    await readWholeFile(fs, 'g')
    await fs.recoverLog('d/f')
    await fs.list('d')
    await fs.remove('d')
    expect(seen.join()).toBe(
      'create d/f,append d/f,sync d/f,close d/f,createIfAbsent g,open g,read g,close g,' +
        'recoverLog d/f,list d,remove d',
    )
  })

  test.each([
    ['fail', 'safe'],
    ['fail-after', 'safeab'],
  ] as const)('makes an append %s', async (fault, left) => {
    const { fs, file } = await writing('safe')
    fs.intercept = ({ name }) => (name === 'append' ? fault : undefined)
    expect(() => file.append(bytes('abcd'))).toThrow(IO_ERROR)
    expect(await contents(fs)).toBe(left)
  })

  test('fails a sync so that no later one makes up for it', async () => {
    const { fs, file } = await writing('safe', 'ab')
    fs.intercept = () => 'fail'
    await expect(file.sync()).rejects.toEqual(IO_ERROR)
    fs.intercept = undefined
    await file.sync()
    expect(await contents(fs)).toBe('safeab')
    expect(await outcomes(fs)).toEqual(new Set(['safeab', 'safe\0\0']))
    await fs.recoverLog('f')
    expect(await outcomes(fs)).toEqual(new Set([await contents(fs)]))
  })

  test('skips a sync', async () => {
    const { fs, file } = await writing('safe', 'ab')
    fs.intercept = () => 'skip'
    await file.sync()
    expect(await outcomes(fs)).toContain('safe')
  })

  test('leaves a published file whole but not durable, until somebody loses to it', async () => {
    const fs = new MemoryFileSystem()
    fs.intercept = () => 'fail-after'
    await expect(fs.createIfAbsent('f', bytes('whole'))).rejects.toEqual(IO_ERROR)
    fs.intercept = undefined
    expect(await outcomes(fs)).toEqual(new Set(['whole', undefined]))
    expect(await fs.createIfAbsent('f', bytes('other'))).toBe(false)
    expect(await outcomes(fs)).toEqual(new Set(['whole']))
  })

  test('holds a call back, during which another on that file is a breach', async () => {
    const { fs, file } = await writing('safe', 'ab')
    const reader = await fs.open('f')
    let proceed!: () => void
    const gate = new Promise<void>((resolve) => (proceed = resolve))
    fs.intercept = () => gate
    const target = Buffer.alloc(4)
    const calls = [file.sync(), reader.read(target, 0), reader.close()]
    expect(() => file.append(bytes('x'))).toThrow('another call is under way')
    expect(await outcomes(fs)).toContain('safe')
    expect(target).toEqual(Buffer.alloc(4))
    proceed()
    for (const call of calls) await call
    expect(await outcomes(fs)).toEqual(new Set(['safeab']))
    expect(String(target)).toBe('safe')
  })
})

test('a read fails past the end, in a file cut short, and in one removed', async () => {
  const { fs } = await writing('abcd')
  const reader = await fs.open('f')
  expect(() => reader.read(Buffer.alloc(2), 3)).toThrow('Windrow bug')
  fs.truncate('f', 2)
  expect(() => reader.read(Buffer.alloc(4), 0)).toThrow('f is damaged at offset 2')
  await fs.remove('f')
  expect(() => reader.read(Buffer.alloc(1), 0)).toThrow('no such file')
})
