import { setTimeout as sleep } from 'node:timers/promises'
import { readable } from '../output/escape.js'
import { jsonBytes } from '../output/printer.js'
import { rubyTime } from '../output/times.js'
import { Arguments, mustBe, shown } from '../ruby/arguments.js'
import { type ByteString, fromText, toText } from '../ruby/byte-string.js'
import { flatten } from '../ruby/collections.js'
import { Exit, ScriptError, unsupported } from '../ruby/errors.js'
import { format } from '../ruby/format.js'
import { joinWithin } from '../ruby/limits.js'
import {
  hostObject,
  inspect,
  type Methods,
  methods,
  RubyHash,
  RubyRange,
  stringOf,
  type Value,
} from '../ruby/values.js'
import type { Session } from '../session.js'
import { javaPackage } from './java.js'

const MAX_TIMER_MS = 2 ** 31 - 1

function random(bound: Value): Value {
  if (bound === null) return Math.random()
  const range = bound instanceof RubyRange ? bound : new RubyRange(0n, bound, true)
  const ends = new Arguments('rand', [range.first, range.last])
  const first = ends.integer()
  const size = Number(ends.integer() - first) + (range.excludesLast ? 0 : 1)
  if (!(size > 0 && size < Infinity)) throw mustBe('The bound of rand', 'above 0', bound)
  return first + BigInt(Math.floor(Math.random() * size))
}

function exitStatus(value: Value | undefined): number | undefined {
  if (value === undefined) return undefined
  if (typeof value === 'boolean') return value ? 0 : 1
  if (typeof value === 'bigint' && value >= 0n && value <= 255n) return Number(value)
  throw mustBe('An exit status', 'from 0 to 255', value)
}

/** Ruby's own functions. */
export function kernelFunctions(session: Session): Methods<null> {
  const { out } = session
  const print = async (texts: ByteString[], end: string): Promise<null> => {
    for (const text of texts) {
      out.text(readable(text) + (text.endsWith('\n') ? '' : end))
      out.data(jsonBytes(text))
      await out.keepUp()
    }
    return null
  }
  return methods<null>({
    puts: (_, args) => print(args.left > 0 ? flatten(args.rest()).map(stringOf) : [''], '\n'),
    print: (_, args) => print([joinWithin(args.rest(), stringOf)], ''),
    printf: (_, args) => print([format(args.string(), args.rest())], ''),
    'p pp': async (_, args) => {
      const values = args.rest()
      for (const value of values) await print([inspect(value)], '\n')
      return values.length > 1 ? values : (values[0] ?? null)
    },
    'format sprintf': (_, args) => format(args.string(), args.rest()),
    rand: (_, args) => random(args.optional() ?? null),
    sleep: async (_, args) => {
      const { signal } = session
      const ms = 1000 * Number(args.numeric())
      if (!(ms >= 0 && ms <= MAX_TIMER_MS)) throw new ScriptError('sleep takes from 0 to 24 days')
      await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted())
      return BigInt(Math.round(ms / 1000))
    },
    loop: async (_, args) => {
      const block = args.needBlock()
      for (;;) await block()
    },
    'raise fail': (_, args) => {
      throw new ScriptError(readable(stringOf(args.rest().at(-1) ?? 'unhandled exception')))
    },
    abort: async (_, args) => {
      await session.report(new ScriptError(readable(stringOf(args.optional() ?? 'Aborted'))))
      throw new Exit(1)
    },
    'exit quit': (_, args) => {
      throw new Exit(exitStatus(args.optional()))
    },
    'import java_import include': (_, args) => {
      args.rest()
      return null
    },
    require: (_, args) => {
      const library = args.string()
      if (library !== 'java' && library !== 'time') throw unsupported(`Requiring ${shown(library)}`)
      return false
    },
    'org java': (_, args) => javaPackage(args.name),
  })
}

function time(ms: number): Value {
  return hostObject('Time', rubyTime(ms), {
    to_i: () => BigInt(Math.floor(ms / 1000)),
    to_f: () => ms / 1000,
  })
}

export const RUBY_CLASSES = new Map<string, Value>([
  ['Time', hostObject('Class', 'Time', { 'now new': () => time(Date.now()) })],
  [
    'Hash',
    hostObject('Class', 'Hash', {
      new: (_, args) => {
        if (args.block) throw unsupported('Hash.new with a block')
        return new RubyHash([], args.optional())
      },
    }),
  ],
  ['String', hostObject('Class', 'String', { from_java_bytes: (_, args) => args.string() })],
  ['Java', javaPackage('Java')],
  [
    'ENV',
    hostObject('Object', 'ENV', {
      '[]': (_, args) => {
        const value: unknown = process.env[toText(args.string())]
        return typeof value === 'string' ? fromText(value) : null
      },
    }),
  ],
])
