import type { FamilyOptions } from '../../model/table-options.js'
import type { Duration } from './duration.js'

/*
 * A schema is plain data that names its codecs. Nothing depends on a class or on a symbol, so a
 * schema that was made by one copy of this module, before a hot reload, works with another.
 */

/** What we use of https://standardschema.dev, which Zod, Valibot, ArkType and others implement. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>
    readonly types?: { readonly input: Input; readonly output: Output } | undefined
  }
}

export type Verdict<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly Issue[] }

export interface Issue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined
}

export type Json =
  | string
  | number
  | boolean
  | null
  | readonly Json[]
  | { readonly [key: string]: Json | undefined }

type ScalarName = 'string' | 'bytes' | 'int' | 'int32' | 'bigint' | 'number' | 'boolean' | 'date'
export type ValueName = ScalarName | 'counter' | 'bigCounter' | 'json'
export type PartName = ScalarName | 'reversedHost'

/** The type of a column's values. */
export interface ValueType<Input = unknown, Output = Input, Name extends ValueName = ValueName> {
  readonly valueName: Name
  readonly validator?: StandardSchema | undefined
  /** For the compiler alone. */
  readonly '~value'?: { readonly input: Input; readonly output: Output }
}

/** The type of a part of a row key, or of a map's qualifiers. */
export interface PartType<T = unknown> {
  readonly partName: PartName
  readonly isDescending: boolean
  /** For the compiler alone. */
  readonly '~part'?: { readonly type: T }
}

export interface AscendingPart<T> extends PartType<T> {
  /** The same part, sorted from high to low. */
  desc(): PartType<T>
}

export interface Salt {
  readonly bucketCount: number
}

export interface FamilySchemaOptions extends Omit<FamilyOptions, 'ttlSeconds' | 'attributes'> {
  readonly ttl?: Duration
}

export type Fields = Readonly<Record<string, ValueType>>

export interface FieldFamily<F extends Fields = Fields> {
  readonly '~family': 'fields'
  readonly fields: F
  readonly options: FamilySchemaOptions
}

export interface MapFamily<Qualifier = unknown, V extends ValueType = ValueType> {
  readonly '~family': 'map'
  readonly values: V
  readonly options: FamilySchemaOptions & { readonly qualifier?: PartType<Qualifier> }
}

function part<T>(partName: PartName): AscendingPart<T> {
  return { partName, isDescending: false, desc: () => ({ partName, isDescending: true }) }
}

function value<T, Name extends ValueName>(valueName: Name): ValueType<T, T, Name> {
  return { valueName }
}

function scalar<T, Name extends ScalarName>(name: Name): AscendingPart<T> & ValueType<T, T, Name> {
  return { ...part<T>(name), ...value<T, Name>(name) }
}

function json<Input, Output>(
  validator: StandardSchema<Input, Output>,
): ValueType<Input, Output, 'json'>
function json<T = Json>(): ValueType<NoInfer<T>, NoInfer<T>, 'json'>
function json(...given: [validator?: StandardSchema]): ValueType {
  // A validator that a cycle of imports left undefined must not pass for none.
  return given.length === 0 ? value('json') : { valueName: 'json', validator: given[0] }
}

/** The types that `defineTable` builds a schema from. */
export const t = {
  string: scalar<string, 'string'>('string'),
  bytes: scalar<Uint8Array, 'bytes'>('bytes'),
  /** A safe integer, stored as a Java long. */
  int: scalar<number, 'int'>('int'),
  /** Stored as a Java int. */
  int32: scalar<number, 'int32'>('int32'),
  /** Any Java long. */
  bigint: scalar<bigint, 'bigint'>('bigint'),
  /** Any number but NaN, stored as a Java double. */
  number: scalar<number, 'number'>('number'),
  boolean: scalar<boolean, 'boolean'>('boolean'),
  date: scalar<Date, 'date'>('date'),
  /** A safe integer that `increment` changes. */
  counter: value<number, 'counter'>('counter'),
  /** A counter with all of its 64 bits. */
  bigCounter: value<bigint, 'bigCounter'>('bigCounter'),
  /** JSON text. A validator checks what is written and what is read. */
  json,

  /** For keys: `www.example.org` is stored as `org.example.www`, so a domain's rows lie together. */
  reversedHost: part<string>('reversedHost'),
  /** First in a key, it spreads the rows over so many regions. Callers never see it. */
  salted: (bucketCount: number): Salt => ({ bucketCount }),

  /** A family of named columns that has settings of its own. */
  family: <F extends Fields>(fields: F, options: FamilySchemaOptions = {}): FieldFamily<F> => ({
    '~family': 'fields',
    fields,
    options,
  }),
  /** A family whose qualifiers are data: strings, unless `qualifier` gives another type. */
  map: <V extends ValueType, Qualifier = string>(
    values: V,
    options: FamilySchemaOptions & { readonly qualifier?: PartType<Qualifier> } = {},
  ): MapFamily<NoInfer<Qualifier>, V> => ({ '~family': 'map', values, options }),
}
