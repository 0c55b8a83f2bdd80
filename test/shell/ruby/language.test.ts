import { afterAll, describe, expect, test } from 'vitest'
import { open } from '../../../src/index.js'
import { runScript } from '../run.js'
import { ANSWERS } from './answers.js'

const db = await open('memory:')
afterAll(() => db.close())

async function errorOf(script: string | Uint8Array) {
  const { status, stderr } = await runScript(db, Buffer.from(script))
  expect(status).toBe(1)
  return stderr
}

test.each(ANSWERS)('$script', async ({ script, answer }) => {
  const { stdout, stderr } = await runScript(db, script)
  expect(stderr).toBe('')
  expect(stdout.trimEnd().split('\n').at(-1)).toBe(`=> ${answer}`)
})

test('puts, print, printf and p', async () => {
  const script = `puts 'a', [1, ['b']], nil; puts; print 'c', 2; printf "%02d\\n", 3; p 'd'; nil`
  expect((await runScript(db, script)).output).toBe('a\n1\nb\n\n\nc203\n"d"\n')
})

test.each([
  ['return if true', 0],
  ['[1].each { exit 4 }', 4],
  ["begin; abort 'no'; rescue; end", 1],
])('%s ends the script with status %i', async (guard, status) => {
  expect(await runScript(db, `${guard}\nputs 'after'`)).toMatchObject({ status, stdout: '' })
})

test('loops, table references and Bytes reach the store', async () => {
  const { stderr } = await runScript(
    db,
    `create 'loaded', 'f'
    t = get_table 'loaded'
    for i in '0'..'1' do for j in 0..1 do \\
      put 'loaded', "row-#{i}#{j}", 'f:q', '%02d' % j end end
    t.put "\\xFF\\x00", 'f:q',
      Bytes.toBytes(258) # eight bytes`,
  )
  expect(stderr).toBe('')
  const found = []
  for await (const { key, cells } of db.table('loaded').scan()) {
    found.push([key, cells[0]!.value].map((bytes) => Buffer.from(bytes).toString('latin1')))
  }
  expect(found).toEqual([
    ['row-00', '00'],
    ['row-01', '01'],
    ['row-10', '00'],
    ['row-11', '01'],
    ['\xff\0', '\0\0\0\0\0\0\x01\x02'],
  ])
})

describe('an error names its cause, line and column', () => {
  test.each([
    ['class A; end', "Ruby's class syntax is not supported in this shell", 1],
    ['x = -> { 1 }', "Ruby's lambda syntax is not supported in this shell", 5],
    ['puts `ls`', 'Running a program with backticks is not supported', 6],
    ['[1].zip([2])', 'The method zip of Array is not supported', 5],
    ["'a' + 'b'.lenght", 'Did you mean length?', 11],
    ["'a'.gsub(/a/, 'b')", 'gsub with a regular expression is not supported', 5],
    ["'a'.gsub('a', '\\0')", 'A back-reference in a replacement is not supported', 5],
    ["'%d' % '010'", 'needs a number, not "010"', 6],
    ["s = 'a'; s << 'b'", 'use +=', 12],
    ["'row' + 1", 'add .to_s', 7],
    ['1 / 0', 'Divided by 0', 3],
    ["sacn 't'", 'Did you mean scan?', 1],
    ['scan users', 'put it in quotes', 6],
    ["scan 't', LIMT => 1", 'Did you mean LIMIT?', 11],
    ['puts 1 2', 'Syntax error', 8],
    ["puts 'a", 'unterminated string', 6],
    ['scan ‘t’', 'is a smart quote', 6],
    ["scan\u00a0't'", 'not a plain space', 5],
    ['list\rlist', 'ends in CR alone', 5],
    ['"é\\u00e9"', 'split it with +', 4],
    ["require 'socket'", 'Requiring "socket" is not supported', 1],
    ["java.io.File.new('x')", "Java's java.io.File.new is not supported", 14],
  ])('%s', async (line, cause, column) => {
    const stderr = await errorOf(`# first\n\n${line}`)
    expect(stderr).toContain(cause)
    expect(stderr).toContain(`(line 3, column ${column})`)
  })

  test('in a script that is not UTF-8', async () => {
    expect(await errorOf(Buffer.from("puts 'Zoë'", 'latin1'))).toContain('This is not UTF-8')
  })
})

describe('nothing of JavaScript or the machine is in reach', () => {
  const names = ['constructor', '__proto__', 'prototype', 'valueOf', 'hasOwnProperty', 'send']
  const receivers = ['1', '1.5', "'a'", '[]', '{}', '(1..2)', 'nil', ':a', '/a/', 'Bytes', 'ENV']

  test.each(receivers)('through %s', async (receiver) => {
    for (const name of names) {
      expect(await errorOf(`${receiver}.${name}`)).toContain(`The method ${name} of`)
    }
  })

  test.each([...names, 'process', "eval('1')", "system('true')", "load 'x'"])(
    '%s',
    async (call) => {
      expect(await errorOf(call)).toMatch(/Unknown command|not supported/)
    },
  )

  test('keys and variables may have any name', async () => {
    const script = `__proto__ = { '__proto__' => 1 }; [__proto__, {}['constructor'], ENV['__proto__']]`
    expect((await runScript(db, script)).output).toBe('=> [{"__proto__"=>1}, nil, nil]\n')
  })
})

describe('past a limit, a statement is refused and the shell goes on', () => {
  test.each([
    ["'a' * 10**12", 'A string may hold'],
    ["s = 'a'; loop { s += s }", 'A string may hold'],
    ["'%999999999999d' % 1", 'A string may hold'],
    ['[0] * 10**12', 'An array or hash may hold'],
    ['a = []; a[10**12] = 1', 'An array or hash may hold'],
    ['(1..).to_a', 'An array or hash may hold'],
    ['9**9**9', 'An integer may have'],
    ['1 << 2**62', 'An integer may have'],
    ['def f; f end; f', 'nested too deeply'],
    ['a = []; a << a', 'nested too deeply'],
    ['a = []; a << a; b = []; b << b; a == b', 'nested too deeply'],
    ["a = ['x' * 9999]; 60.times { a = [a, a] }; a", 'A string may hold'],
  ])('%s', async (line, cause) => {
    const { stderr, stdout } = await runScript(db, `${line}\nputs 'alive'`)
    expect(stderr).toContain(cause)
    expect(stdout).toBe('alive\n')
  })

  test.each([
    ['nesting', '['.repeat(100_000), 'nested too deeply'],
    ['a chain', `1${'+1'.repeat(100_000)}`, 'nested too deeply'],
    ['a number', '9'.repeat(1_000_000), 'An integer may have'],
    ['a line', `'${'a'.repeat(17 << 20)}'`, 'A statement may hold'],
  ])('%s that the parser cannot take ends a script', async (_, line, cause) => {
    expect(await errorOf(line)).toContain(cause)
  })
})

describe('where statements end', () => {
  test.each([
    "if false\n  1 + * 2\n  puts 'inside'\nend",
    "if false\n  foo(1, 2))\n  puts 'inside'\nend",
    "[].each do |x|\n  scan ‘t’\n  puts 'inside'\nend",
    "[].each { |x|\n  scan 't', {A => }\n  puts 'inside'\n}",
    "if 1 == == 2\n  puts 'inside'\nend",
    "for i in do\n  puts 'inside'\nend",
    "[].each { |x y|\n  puts 'inside'\n}",
    "[].each do |x\n  puts 'inside'\nend",
    "if (false\n  puts 'inside'\nend",
    "if false)\n  puts 'inside'\nend",
    "def f(a b)\n  puts 'inside'\nend",
    "while false }\n  puts 'inside'\nend",
    "if 'a' == ‘b’\n  puts 'inside'\nend",
  ])('a mistake in a block ends the script there: %j', async (block) => {
    const { stdout, stderr } = await runScript(db, `puts 'before'\n${block}\nputs 'after'`)
    expect(stderr).toMatch(/(Syntax error|smart quote).*Nothing from line 2 on was run/)
    expect(stdout).toBe('before\n')
  })

  test('a mistake in one line spares the next', async () => {
    const { stdout, stderr } = await runScript(db, "puts 1 2\nputs 'a'\nend\nputs 'b'\n}\nputs 'c'")
    expect(stdout).toBe('a\nb\nc\n')
    expect(stderr.match(/line \d/g)).toEqual(['line 1', 'line 3', 'line 5'])
  })

  test.each([15, 16, 17, 64, 65, 20_000])('a block of %i lines', async (lines) => {
    const script = `n = 0; nil\nif true\n${'  n += 1\n'.repeat(lines)}end\nn + 1\nbad`
    const { stdout, stderr } = await runScript(db, script)
    expect(stdout).toBe(`=> ${lines}\n=> ${lines + 1}\n`)
    expect(stderr).toContain(`line ${lines + 5},`)
  })
})
