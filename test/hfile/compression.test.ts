import { execFileSync } from 'node:child_process'
import { describe, expect, it } from 'vitest'
import { decompressorFor } from '../../src/hfile/compression.js'

const ZSTD = 6

/** A frame of one block that states no length, as Hadoop's own codec writes it (RFC 8878). */
function zstdFrame(blockType, body, dictionary = []) {
  const header = [0x28, 0xb5, 0x2f, 0xfd, dictionary.length, 0, ...dictionary]
  return Buffer.of(...header, (body.length << 3) | (blockType << 1) | 1, 0, 0, ...body)
}

describe('ZSTD', async () => {
  const decompress = await decompressorFor(ZSTD, 'file')

  it('is read without framing too, and gives its true length', () => {
    expect([...decompress(zstdFrame(0, [1, 2, 3]), 100)]).toEqual([1, 2, 3])
  })

  it('is refused if it needs a dictionary', () => {
    expect(() => decompress(zstdFrame(0, [1, 2, 3], [7]), 3)).toThrow('dictionary')
  })

  it('is refused if a few bytes ask for gigabytes', () => {
    const longestMatches = [0, 255, 255, 255, 0x54, 0, 0, 52, 1]
    expect(() => decompress(zstdFrame(2, longestMatches), 200)).toThrow('not ZSTD')
  })
})

it('loads a codec only when a table uses it', () => {
  const script = `
    const { open } = await import('${new URL('../../dist/index.js', import.meta.url).href}')
    const db = await open('memory:')
    for (const compression of ['none', 'lz4']) {
      await db.createTable(compression, { families: { f: { compression } } })
      const table = db.table(compression)
      await table.put('row', { 'f:q': 'value' })
      await table.flush()
      await table.get('row')
      const libraries = process.report.getReport().sharedObjects
      console.log(['lz4-napi', 'snappy'].filter((name) => libraries.some((path) => path.includes(name))).join())
    }
    await db.close()`
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script])
  expect(output.toString()).toBe('\nlz4-napi\n')
})
