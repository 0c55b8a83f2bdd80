import { type ByteString, toText } from './byte-string.js'
import { ScriptError } from './errors.js'
import { type Block, inspect, isNumeric, RubyHash, type Value } from './values.js'

const MAX_SHOWN = 60

/** A value for a message. */
export function shown(value: Value): string {
  const text = toText(inspect(typeof value === 'string' ? value.slice(0, 4 * MAX_SHOWN) : value))
  return text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN).toWellFormed()}...` : text
}

export function mustBe(what: string, expected: string, value: Value): ScriptError {
  return new ScriptError(`${what} must be ${expected}, not ${shown(value)}`)
}

/** The arguments of one call, taken from left to right. */
export class Arguments {
  private index = 0

  constructor(
    readonly name: string,
    private readonly values: readonly Value[],
    readonly block?: Block,
  ) {}

  get left(): number {
    return this.values.length - this.index
  }

  peek(): Value | undefined {
    return this.values[this.index]
  }

  optional(): Value | undefined {
    return this.left > 0 ? this.values[this.index++] : undefined
  }

  any(what = 'another argument'): Value {
    if (this.left === 0) throw new ScriptError(`${this.name} needs ${what}`)
    return this.values[this.index++]!
  }

  rest(): Value[] {
    const rest = this.values.slice(this.index)
    this.index = this.values.length
    return rest
  }

  string(what = 'a string'): ByteString {
    return this.typed(what, (value) => typeof value === 'string')
  }

  integer(what = 'an integer'): bigint {
    return this.typed(what, (value) => typeof value === 'bigint')
  }

  numeric(): bigint | number {
    return this.typed('a number', isNumeric)
  }

  count(): number {
    const isCount = (value: Value): value is bigint => typeof value === 'bigint' && value >= 0n
    return Number(this.typed('an integer of at least 0', isCount))
  }

  array(): Value[] {
    return this.typed('an array', (value) => Array.isArray(value))
  }

  hash(): RubyHash {
    return this.typed('a hash', (value) => value instanceof RubyHash)
  }

  needBlock(): Block {
    if (!this.block) throw new ScriptError(`${this.name} needs a block`)
    return this.block
  }

  /** Refuses what is left over. */
  end(): void {
    if (this.left === 0) return
    throw new ScriptError(`${this.name} has no use for the argument ${shown(this.peek() ?? null)}`)
  }

  private typed<T extends Value>(what: string, fits: (value: Value) => value is T): T {
    const value = this.any(what)
    if (fits(value)) return value
    throw new ScriptError(`${this.name} needs ${what}, not ${shown(value)}`)
  }
}
