import { comparators, filters } from '../../filter/builders.js'
import { type Filter, OPERATORS, type Operator } from '../../filter/tree.js'
import { checkChoice, checkFilledList, checkKeys, checkRecord, show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'
import type { Bytes, Cells, Condition, Deletion, Mutation } from '../options.js'
import { durationMs } from './duration.js'
import type { Layout, TypedColumn } from './layout.js'
import type { Expiry } from './types.js'

/* Turns typed writes into those of the byte level, which checks the options that pass through. */

type Given = Readonly<Record<string, unknown>>

const MIRRORED = { '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const
const SIGN_BIT = Uint8Array.of(0x80)

export function ttlMsOf({ ttl }: Expiry): number | undefined {
  return ttl === undefined ? undefined : durationMs('ttl', ttl)
}

/** Orders signed values by their bytes, among which the negative ones come last. */
function signedTest(op: keyof typeof MIRRORED, value: Uint8Array, isFloat: boolean): Filter {
  const wantsLess = op.startsWith('<')
  const isNegative = value[0]! >= 0x80
  const signs = filters.value(wantsLess ? '>=' : '<', SIGN_BIT)
  const bytes = filters.value(isFloat && isNegative ? MIRRORED[op] : op, value)
  return wantsLess === isNegative ? filters.and(signs, bytes) : filters.or(signs, bytes)
}

/** Encodes one call. If it `isPending`, nothing may be sent until it has `settled`. */
export class WriteEncoder {
  private waits: Promise<unknown>[] | undefined = undefined

  constructor(private readonly layout: Layout) {}

  /** Whether an async validator has yet to put a value in its place. */
  get isPending(): boolean {
    return this.waits !== undefined
  }

  settled(): Promise<unknown> {
    return Promise.all(this.waits ?? [])
  }

  cells(values: unknown): Cells {
    checkRecord('The values of a put', values)
    const { layout } = this
    const names = Object.keys(values as Given)
    // The byte level is quickest with fields by name, and with a map's qualifiers in a list.
    const cells: Cells = names.some((name) => layout.family(name).mapValues) ? [] : {}
    for (const name of names) {
      const family = layout.family(name)
      const given = (values as Given)[name]
      if (given === undefined) continue
      if (family.mapValues && given instanceof Map) {
        for (const [qualifier, value] of given) this.add(cells, family.column(qualifier), value)
        continue
      }
      checkRecord(family.what, given)
      for (const qualifier of Object.keys(given as Given))
        this.add(cells, family.column(qualifier), (given as Given)[qualifier])
    }
    return cells
  }

  /** Keeps the keys that are undefined, which the byte level refuses. */
  deletion<T extends object>(deletion: T): T & Deletion {
    checkRecord('A delete', deletion)
    const { columns } = deletion as Given
    if (columns === undefined) return deletion
    return { ...deletion, columns: this.layout.selectors('columns', columns) }
  }

  mutations(steps: unknown): Mutation[] {
    checkFilledList('mutations', steps)
    return Array.from(steps as Given[], (step) => this.mutation(step))
  }

  private mutation(step: Given): Mutation {
    checkRecord('A mutation', step)
    if ('put' in step) {
      checkKeys('a put', step, ['put', 'timestamp', 'ttl'])
      const timestamp = step['timestamp'] as bigint | undefined
      return { put: this.cells(step['put']), timestamp, ttlMs: ttlMsOf(step) }
    }
    if ('delete' in step) return { ...step, delete: this.deletion(step['delete'] as Given) }
    if ('increment' in step) {
      checkKeys('an increment', step, ['increment', 'by', 'ttl'])
      const { name } = this.layout.columnFor('increment', step['increment'], 'counter')
      return { increment: name, by: step['by'] as bigint | undefined, ttlMs: ttlMsOf(step) }
    }
    if ('append' in step) {
      checkKeys('an append', step, ['append', 'value', 'ttl'])
      const { name, codec, what } = this.layout.columnFor(
        'append',
        step['append'],
        'string',
        'bytes',
      )
      const value = codec.encode(what, step['value']) as Bytes
      return { append: name, value, ttlMs: ttlMsOf(step) }
    }
    throw invalid(`A mutation needs put, delete, increment or append: ${show(step)}`)
  }

  condition(condition: Given): Condition {
    checkRecord('A condition', condition)
    if ('filter' in condition) return condition as Condition
    const { name, codec, what } = this.layout.column(condition['column'])
    if ('exists' in condition) return { ...condition, column: name } as Condition
    checkKeys('a condition', condition, ['column', 'op', 'value'])
    const operators: readonly Operator[] = codec.order ? OPERATORS : ['=', '!=']
    const op = checkChoice(`op for ${codec.storedName}`, condition['op'] ?? '=', operators)
    const value = codec.encode(what, condition['value'])
    if (op === '=' || op === '!=' || codec.order === 'bytewise')
      return this.place({ column: name, op, value: '' }, 'value', value)
    const anyVersion = filters.columnValue(name.family, name.qualifier, '!=', comparators.null())
    const test = signedTest(op, value as Uint8Array, codec.order === 'float')
    return { filter: filters.and(anyVersion, filters.firstKeyOnly(), test) }
  }

  private add(cells: Cells, { name, column, codec, what }: TypedColumn, given: unknown): void {
    if (given === undefined) return
    const value = codec.encode(what, given)
    if (Array.isArray(cells)) {
      const cell = { family: name.family, qualifier: name.qualifier, value }
      cells.push(this.place(cell, 'value', value))
    } else {
      this.place(cells, column as string, value)
    }
  }

  private place<T extends object>(holder: T, key: string, value: Bytes | Promise<Bytes>): T {
    const slots = holder as Record<string, unknown>
    slots[key] = value
    if (!(value instanceof Promise)) return holder
    const placed = value.then((bytes) => (slots[key] = bytes))
    // A later value may be refused before anyone waits for this one.
    placed.catch(() => {})
    ;(this.waits ??= []).push(placed)
    return holder
  }
}
