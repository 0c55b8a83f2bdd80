import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import type { Location, ProgramNode } from '@ruby/prism'
import type * as Deserialize from '@ruby/prism/src/deserialize.js'
import { parsePrism } from '@ruby/prism/src/parsePrism.js'
import { MIB } from '../../model/limits.js'
import { type ByteString, fromBytes, toBytes, toText } from './byte-string.js'
import { type Position, ScriptError } from './errors.js'
import { integerTooLarge, tooDeep } from './limits.js'
import { findStrayCharacter } from './stray-characters.js'

/*
 * Prism is Ruby's own parser, as WebAssembly. Its loader goes through node:wasi, which prints a
 * warning; parsing needs no system calls, so it is instantiated here with none.
 */

/** Prism's type of this name lacks a field that its class has. */
type ParseResult = Deserialize.ParseResult & { readonly continuable: boolean }

type Exports = Record<string, (...pointers: number[]) => void> & {
  memory: { buffer: ArrayBuffer }
}

declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>
  Instance: new (module: object, imports: object) => { exports: Exports }
}

const WASI_NOT_IMPLEMENTED = 52
const NO_SYSTEM = {
  wasi_snapshot_preview1: new Proxy({}, { get: () => () => WASI_NOT_IMPLEMENTED }),
}
/** A tree that takes more than this in Prism would take gigabytes as objects. */
const MAX_TREE_BYTES = 192 * MIB
/** Prism takes quadratic time to read one. */
const HUGE_NUMBER = /(?<![\w'"])\d\w{20000}/
const IDENTIFIER = /[a-z_\x80-\xff][\w\x80-\xff]*/g

export interface Parsed {
  readonly program: ProgramNode
  readonly error: ScriptError | undefined
  /** More lines belong to this statement. */
  readonly isOpen: boolean
}

export function positionOf(location: Location): Position {
  return { line: location.startLine(), column: location.startColumn() + 1 }
}

export function sourceOf(location: Location): ByteString {
  return location.slice({ decode: fromBytes } as never)
}

function endsInBackslash(source: ByteString, { comments }: ParseResult): boolean {
  const commentEnd = comments.at(-1)?.location.endOffset() ?? 0
  return source.endsWith('\\\n') && commentEnd < source.length - 1
}

/** A block with a mistake in it stays open, or the rest of its body would run on its own. */
function isUnfinished({ errors, continuable }: ParseResult): boolean {
  if (errors.some(({ message }) => message.startsWith('unexpected end-of-input, assuming'))) {
    return true
  }
  return continuable && !errors.some(({ message }) => /^unexpected (?!end-of-input)/.test(message))
}

function syntaxError({ errors }: ParseResult): ScriptError | undefined {
  const first = errors.find(({ message }) => !message.includes('assuming it is')) ?? errors[0]
  if (!first) return undefined
  const message = first.message.startsWith('UTF-8 mixed')
    ? 'A string cannot hold both \\u escapes and bytes beyond ASCII in this shell; split it with +'
    : `Syntax error: ${toText(first.message)}`
  return new ScriptError(message, positionOf(first.location))
}

/** Prism's JavaScript takes a name's `length` for its size in UTF-8. */
function asLocal(name: ByteString): string {
  return { length: name.length, toString: () => toText(name) } as string
}

export class Parser {
  private exports: Exports | undefined

  private constructor(private readonly module: object) {}

  static async load(): Promise<Parser> {
    const path = createRequire(import.meta.url).resolve('@ruby/prism/src/prism.wasm')
    return new Parser(await WebAssembly.compile(await readFile(path)))
  }

  /** Which names are variables decides how Ruby reads `a -1` or `a [0]`. */
  parse(source: ByteString, line: number, variables: ReadonlyMap<string, unknown>): Parsed {
    const words = variables.size === 0 ? [] : new Set(source.match(IDENTIFIER))
    const locals = [...words].filter((word) => variables.has(word)).map(asLocal)
    const result = this.run(source, line, locals)
    const stray = findStrayCharacter(source, line, result)
    const isOpen = result.errors.length > 0 ? isUnfinished(result) : endsInBackslash(source, result)
    return { program: result.value, error: stray ?? syntaxError(result), isOpen }
  }

  private run(source: ByteString, line: number, locals: string[]): ParseResult {
    try {
      if (source.length > 20_000 && HUGE_NUMBER.test(source)) throw integerTooLarge()
      this.exports ??= this.instantiate()
      const options = { encoding: 'binary', line, scopes: [locals] }
      return parsePrism(this.exports, toBytes(source), options) as ParseResult
    } catch (error) {
      // Prism has run out of stack and trapped, or was stopped; its memory is not used again.
      this.exports = undefined
      const { message } = error instanceof ScriptError ? error : tooDeep()
      throw new ScriptError(message, { line, column: 1 })
    }
  }

  private instantiate(): Exports {
    const { exports } = new WebAssembly.Instance(this.module, NO_SYSTEM)
    exports['_initialize']!()
    const parseWithinLimit = (...pointers: number[]): void => {
      exports['pm_serialize_parse']!(...pointers)
      if (exports.memory.buffer.byteLength > MAX_TREE_BYTES) {
        throw new ScriptError('This statement has too many parts; split it into several')
      }
    }
    return Object.assign({}, exports, { pm_serialize_parse: parseWithinLimit })
  }
}
