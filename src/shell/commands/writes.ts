import { asBytes, asHash, integerFrom, LONG_MAX, longFrom } from '../options.js'
import { jsonBytes } from '../output/printer.js'
import { fromBytes, toBytes } from '../ruby/byte-string.js'
import { RubyHash, stringOf, type Value } from '../ruby/values.js'
import type { Call } from './call.js'
import type { Command } from './command.js'

const WRITE_OPTIONS = ['TTL', 'ATTRIBUTES']
const asTtlMs = integerFrom(1)
const asAmount = longFrom(-LONG_MAX - 1n)

/** The next argument, unless the options come at once. */
export function beforeOptions({ args }: Call): Value | undefined {
  return args.peek() instanceof RubyHash ? undefined : args.optional()
}

/** The largest long is HBase's way to say "now". */
export function asTimestamp(value: Value): bigint | undefined {
  const timestamp = longFrom(0n)('A timestamp', value)
  return timestamp === LONG_MAX ? undefined : timestamp
}

function readTtlMs(call: Call): number | undefined {
  if (call.args.left === 0) return undefined
  const options = call.options(WRITE_OPTIONS)
  call.args.end()
  options.get('ATTRIBUTES', asHash)
  return options.get('TTL', asTtlMs)
}

/** As in HBase, a value is stored as the text that `to_s` gives. */
function readValue({ args }: Call): Uint8Array {
  const value = args.any()
  return toBytes(value instanceof RubyHash ? asBytes('A value', value) : stringOf(value))
}

const put: Command = {
  name: 'put',
  usage: 'TABLE, ROW, COLUMN, VALUE, [TIMESTAMP], [OPTIONS]',
  summary: 'Writes a cell. A number is stored as its digits. TTL is in milliseconds.',
  examples: [
    "put 'people', 'ann', 'info:city', 'Oslo'",
    "put 'people', 'ann', 'info:city', 'Bergen', 1700000000000",
    "put 'people', 'ann', 'info:token', \"\\x00\\xFF\", {TTL => 60000}",
    "put 'people', 'ann', 'info:age', Bytes.toBytes(41)",
  ],
  options: WRITE_OPTIONS,
  async run(call) {
    const [table, row, column, value] = [call.table(), call.row(), call.column(), readValue(call)]
    const given = beforeOptions(call) ?? null
    const timestamp = given === null ? undefined : asTimestamp(given)
    const { family, qualifier } =
      typeof column === 'string' ? { family: column, qualifier: '' } : column
    await table.put(
      row,
      [{ family, qualifier, value, timestamp, ttlMs: readTtlMs(call) }],
      call.abortable,
    )
  },
}

const incr: Command = {
  name: 'incr',
  usage: 'TABLE, ROW, COLUMN, [AMOUNT], [OPTIONS]',
  summary: 'Adds 1 or AMOUNT to a counter, which is stored as eight bytes and starts at 0.',
  examples: ["incr 'people', 'ann', 'info:visits'", "incr 'people', 'ann', 'info:visits', -5"],
  options: WRITE_OPTIONS,
  async run(call) {
    const [table, row, column] = [call.table(), call.row(), call.column()]
    const amount = asAmount('The amount', beforeOptions(call) ?? 1n)
    const value = await table.increment(row, column, amount, {
      ttlMs: readTtlMs(call),
      ...call.abortable,
    })
    call.out.result(`COUNTER VALUE = ${value}`, String(value))
  },
}

const append: Command = {
  name: 'append',
  usage: 'TABLE, ROW, COLUMN, VALUE, [OPTIONS]',
  summary: 'Adds to the end of a value.',
  examples: ["append 'people', 'ann', 'info:log', 'called;'"],
  options: WRITE_OPTIONS,
  async run(call) {
    const [table, row, column, value] = [call.table(), call.row(), call.column(), readValue(call)]
    const whole = fromBytes(
      await table.append(row, column, value, { ttlMs: readTtlMs(call), ...call.abortable }),
    )
    call.out.result(`CURRENT VALUE = ${call.dialect.showValue(whole)}`, jsonBytes(whole))
  },
}

export const WRITE_COMMANDS = [put, incr, append]
