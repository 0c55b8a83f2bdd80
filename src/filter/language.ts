import { InputError, invalid } from '../model/errors.js'
import { type Argument, callFilter, excerpt, FILTER_NAMES } from './calls.js'
import { Checker } from './checker.js'
import { checkDepth, MAX_FILTER_BYTES, MAX_LIST_ITEMS, overLimit } from './limits.js'
import type { Filter } from './tree.js'

export { FILTER_NAMES }

/*
 * HBase's filter language:
 *
 *   or    = and {"OR" and}
 *   and   = unary {"AND" unary}
 *   unary = ("SKIP" | "WHILE") unary | "(" or ")" | Name "(" {argument} ")"
 *
 * As in HBase, commas and spaces alike separate arguments.
 */

const SPACE = /[ \t\r\n]*/y
const SEPARATORS = /[ \t\r\n,]*/y
const WORD = /[^ \t\r\n,()']*/y
/** A range takes four. */
const MAX_ARGUMENTS = 4 * MAX_LIST_ITEMS

class Parser {
  /** One character for each byte. */
  private readonly text: string
  private at = 0
  private readonly checker = new Checker()

  constructor(private readonly bytes: Buffer) {
    this.text = bytes.toString('latin1')
  }

  whole(): Filter {
    const filter = this.or(0, 'Incorrect Filter String: expected a filter')
    if (this.at === this.text.length) return filter
    throw this.text[this.at] === ')' ? this.error('Mismatched parenthesis') : this.unexpected()
  }

  /** `ifMissing` is the error for finding no filter here. */
  private or(depth: number, ifMissing: string): Filter {
    const filters = [this.and(depth, ifMissing)]
    while (this.keyword('OR')) {
      filters.push(this.and(depth, 'Incorrect input string - an OR needs two filters'))
    }
    return filters.length === 1 ? filters[0]! : { type: 'or', filters }
  }

  private and(depth: number, ifMissing: string): Filter {
    const filters = [this.unary(depth, ifMissing)]
    while (this.keyword('AND')) {
      filters.push(this.unary(depth, 'Incorrect input string - an AND needs two filters'))
    }
    return filters.length === 1 ? filters[0]! : { type: 'and', filters }
  }

  private unary(depth: number, ifMissing: string): Filter {
    checkDepth(depth)
    this.take(SPACE)
    const start = this.at
    if (this.symbol('(')) {
      const filter = this.or(depth + 1, ifMissing)
      if (this.symbol(')')) return filter
      if (this.at < this.text.length) throw this.unexpected()
      throw this.error('Mismatched parenthesis', start)
    }
    const word = this.take(WORD)
    if (word === 'SKIP' || word === 'WHILE') {
      const filter = this.unary(depth + 1, `Incorrect input string - a ${word} wraps a filter`)
      return { type: word === 'SKIP' ? 'skip' : 'while', filter }
    }
    if (word === '' || word === 'AND' || word === 'OR') throw this.error(ifMissing, start)
    return this.call(word, start)
  }

  private call(name: string, start: number): Filter {
    if (!FILTER_NAMES.includes(name)) {
      throw this.error(`Filter Name ${excerpt(name)} not supported`, start)
    }
    const args = this.arguments(name)
    try {
      return this.checker.filter(callFilter(name, args))
    } catch (error) {
      if (!(error instanceof InputError) || error.code === 'LIMIT_EXCEEDED') throw error
      const call = excerpt(this.bytes.subarray(start, this.at))
      throw this.error(`Incorrect filter string ${call}: ${error.message}`, start)
    }
  }

  private arguments(name: string): Argument[] {
    this.take(SPACE)
    const start = this.at
    if (!this.symbol('(')) throw this.error(`Incorrect Filter String: expected ( after ${name}`)
    const args: Argument[] = []
    for (this.take(SEPARATORS); !this.symbol(')'); this.take(SEPARATORS)) {
      const argument = this.text[this.at] === "'" ? this.quoted() : this.take(WORD)
      if (argument === '') throw this.error('Mismatched parenthesis', start)
      if (args.push(argument) > MAX_ARGUMENTS) throw overLimit(MAX_ARGUMENTS, 'arguments')
    }
    return args
  }

  /** Two quotes stand for one. There is no other escape. */
  private quoted(): Buffer {
    const start = this.at
    do {
      this.at = this.text.indexOf("'", this.at + 1) + 1
      if (this.at === 0) throw this.error('Incorrect Filter String: a quote is not closed', start)
    } while (this.text[this.at] === "'")
    return Buffer.from(this.text.slice(start + 1, this.at - 1).replaceAll("''", "'"), 'latin1')
  }

  private keyword(word: string): boolean {
    this.take(SPACE)
    const start = this.at
    if (this.take(WORD) === word) return true
    this.at = start
    return false
  }

  private symbol(symbol: string): boolean {
    if (this.text[this.at] !== symbol) return false
    this.at++
    return true
  }

  private take(run: RegExp): string {
    run.lastIndex = this.at
    const taken = run.exec(this.text)![0]
    this.at += taken.length
    return taken
  }

  private unexpected(): Error {
    const rest = excerpt(this.bytes.subarray(this.at))
    return this.error(`Incorrect Filter String: expected AND or OR before ${rest}`)
  }

  private error(message: string, at = this.at): Error {
    return invalid(`${message} (at character ${this.bytes.toString('utf8', 0, at).length + 1})`)
  }
}

export function parseFilter(text: Uint8Array): Filter {
  if (text.length > MAX_FILTER_BYTES) throw overLimit(MAX_FILTER_BYTES, 'bytes')
  const filter = new Parser(Buffer.from(text.buffer, text.byteOffset, text.length)).whole()
  // The parser checked each call; the lists around them count towards the limits too.
  return 'filters' in filter || 'filter' in filter ? new Checker().filter(filter) : filter
}
