import { Readable, Writable } from 'node:stream'
import { afterAll, expect, test } from 'vitest'
import { open } from '../../../src/index.js'
import { HBASE2 } from '../../../src/shell/dialect.js'
import { StatementReader } from '../../../src/shell/input/statement-reader.js'
import { StreamLines } from '../../../src/shell/input/stream-lines.js'
import { Printer } from '../../../src/shell/output/printer.js'
import * as collections from '../../../src/shell/ruby/collections.js'
import { Exit, Interrupt, ScriptError } from '../../../src/shell/ruby/errors.js'
import { Interpreter } from '../../../src/shell/ruby/interpreter.js'
import { INTEGER_METHODS, NUMERIC_METHODS } from '../../../src/shell/ruby/numbers.js'
import { Parser } from '../../../src/shell/ruby/parser.js'
import { STRING_METHODS } from '../../../src/shell/ruby/strings.js'
import { inspect } from '../../../src/shell/ruby/values.js'
import { createWorld } from '../../../src/shell/world.js'
import { type SeededRandom, seededRandom } from '../../support/random.js'
import { ANSWERS } from './answers.js'

/** FUZZ_SCRIPTS=100000 runs it for longer. */
const SCRIPTS = Number(process.env.FUZZ_SCRIPTS ?? 1500)
/** Endless loops are valid Ruby. What counts is that Ctrl-C ends them. */
const PATIENCE_MS = 30

const TOKENS = String.raw`do end if else for in while def begin rescue break next return yield when
  { } [ ] ( ) | , ; . .. ... => = += ||= * ** & &. :: ? : ' " #{ # \ \x \u \u{ %w[ %q( <<A =begin
  __END__ -> / @ $ $1 é ‘ 0x 1e 1r 2i -1 nil self`.split(/\s+/)
const VALUES = String.raw`nil true 0 1 -1 2 37 256 (2**63) (-2**70) (10**400) 0.5 -0.0 1e308 (0.0/0)
  (1/0.0) '' 'a' 'zz' '-' 'é' "\xFF" '%s%d' '%5.3f' '%e' '%c' 'N' 'Q>*' 'H*' :a /a/ /(a*)*b/ []
  [1,2] ['a',nil] [[1,2],[3]] ({}) ({1=>2}) (1..3) (3...1) (..2) ('a'..'c') (0.5..2) (nil..nil)
  3.times Time.now Bytes`.split(/\s+/)
const BLOCKS = ['', '', '', ' { |x| x }', ' { |x, y| y }', ' { break }', ' { 1 }']
const KINDS = [
  [STRING_METHODS, /^['"]/],
  [NUMERIC_METHODS, /^\(?-?\d[\d.e*/]*(?<!\.\..)\)?$/],
  [INTEGER_METHODS, /^\(?-?\d[\d*]*\)?$/],
  [collections.ARRAY_METHODS, /^\[/],
  [collections.HASH_METHODS, /^\(\{/],
  [collections.RANGE_METHODS, /\.\./],
  [collections.SEQUENCE_METHODS, /^\[|\{|\.\.|times/],
] as const
const FUNCTIONS = 'puts p print printf format rand raise Bytes.toBytes Bytes.toLong Bytes.add'

function mutated(random: SeededRandom) {
  let script = Buffer.from(random.pick(ANSWERS).script).toString('latin1')
  for (let edits = 1 + random.int(3); edits > 0; edits--) {
    const at = random.int(script.length + 1)
    const inserted = random.pick([
      '',
      '\n',
      ` ${Buffer.from(random.pick(TOKENS)).toString('latin1')} `,
      Buffer.from(random.pick([...TOKENS, ...VALUES])).toString('latin1'),
      String.fromCharCode(random.int(256)),
    ])
    script = script.slice(0, at) + inserted + script.slice(at + random.int(4))
  }
  return Buffer.from(script, 'latin1')
}

function call(random: SeededRandom) {
  const args = Array.from({ length: random.int(3) }, () => random.pick(VALUES)).join(', ')
  const [methods, fits] = random.pick(KINDS)
  const receiver = random.pick(VALUES.filter((value) => fits.test(value)))
  const name = random.chance(0.1)
    ? random.pick(FUNCTIONS.split(' '))
    : `${receiver}.${random.pick([...methods.keys(), '==', '<=>', 'to_s'])}`
  return Buffer.from(`${name}(${args})${random.pick(BLOCKS)}`)
}

const db = await open('memory:')
const parser = await Parser.load()
afterAll(() => db.close())

/** The errors that are not the script's own, and would show the user JavaScript's words. */
async function crashesOf(script: Buffer) {
  const patience = new AbortController()
  const timer = setTimeout(() => patience.abort(new Interrupt()), PATIENCE_MS)
  const interpreter = new Interpreter(
    createWorld({
      db,
      dialect: HBASE2,
      out: new Printer(new Writable({ write: (_, __, done) => done() }), false, false),
      version: 'test',
      signal: patience.signal,
      goesOnWithinStatement: false,
      confirm: async () => false,
      report: async () => {},
    }),
  )
  const lines = new StreamLines(Readable.from([script]))
  const reader = new StatementReader(lines, parser, interpreter.top.variables)
  const crashes = []
  for (;;) {
    try {
      const program = await reader.next()
      if (!program) break
      inspect(await interpreter.run(program))
    } catch (error) {
      const isClear = [ScriptError, Interrupt, Exit].some((kind) => error instanceof kind)
      if (!isClear) crashes.push(`${JSON.stringify(script.toString('latin1'))}: ${String(error)}`)
    }
  }
  clearTimeout(timer)
  return crashes
}

test.each([
  ['damaged scripts', mutated],
  ['calls with odd arguments', call],
])(
  '%s give only clear errors',
  async (_, generate) => {
    const crashes = []
    for (let seed = 0; seed < SCRIPTS; seed++) {
      crashes.push(...(await crashesOf(generate(seededRandom(seed)))))
    }
    expect(crashes).toEqual([])
  },
  60_000 + 10 * SCRIPTS,
)
