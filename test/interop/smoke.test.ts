import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runHFileTool, runShell, sharedHBase, startJava } from './hbase.js'

test("what HBase's shell writes, its Java client and its HFile tool read", async () => {
  const server = await sharedHBase()
  const shell = await runShell(
    server,
    `version
    codecs = %w[GZ LZ4 SNAPPY ZSTD]
    create 'smoke', *codecs.map { |codec| { NAME => codec, COMPRESSION => codec } }
    codecs.each { |codec| put 'smoke', codec, "#{codec}:q", "packed by #{codec}", 1000 }
    flush 'smoke'
    count 'smoke'
    scan 'smoke_absent'`,
  )
  expect(shell.stdout, shell.stderr).toMatch(/^2\.6\.4-hadoop3, /m)
  expect(shell.stdout).toContain('4 row(s)')
  expect(shell.stderr).toContain('Unknown table smoke_absent!')
  expect(shell.status).toBe(1)

  const reader = await startJava('RowReader.java', ['smoke'], { server })
  for (const codec of ['GZ', 'LZ4', 'SNAPPY', 'ZSTD']) {
    reader.send(codec)
    expect(await reader.receive()).toBe(`packed by ${codec}`)
  }
  expect(await reader.close()).toMatchObject({ status: 0, stdout: '' })

  const table = join(server.rootFolder, 'data/default/smoke')
  const paths = readdirSync(table, { recursive: true, encoding: 'utf8' })
  const hfile = paths.find((path) => /^\w+\/ZSTD\/\w+$/.test(path))
  const printed = await runHFileTool(['-p', '-m', '-f', join(table, hfile!)])
  expect(printed.stdout, printed.stderr).toMatch(/K: ZSTD\/ZSTD:q\/1000\/Put.* V: packed by ZSTD/)
  expect(printed.stdout).toContain('compressionCodec=ZSTD')
})
