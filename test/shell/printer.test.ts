import { PassThrough } from 'node:stream'
import { expect, test } from 'vitest'
import { Printer } from '../../src/shell/output/printer.js'

async function onTerminal(columns: number, wraps: boolean) {
  const stream = Object.assign(new PassThrough(), { isTTY: true, columns })
  const out = new Printer(stream, false, wraps)
  out.header('ROW', 'CELL')
  out.columns('r', 'short')
  out.columns('a-long-key', 'a value that does not fit')
  await out.flush()
  return String(stream.read()).split('\n')
}

test("HBase's layout wraps both columns to the terminal", async () => {
  expect(await onTerminal(24, true)).toEqual([
    'ROW     CELL',
    ' r      short',
    ' a-long a value that doe',
    ' -key   s not fit',
    '',
  ])
})

test("the textbook's layout keeps a key in one piece, for pasting", async () => {
  expect(await onTerminal(24, false)).toEqual([
    'ROW     CELL',
    ' r      short',
    ' a-long-key a value that does not fit',
    '',
  ])
})
