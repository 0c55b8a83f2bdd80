import type { Filter } from '../../filter/tree.js'
import type { TableOptions } from '../../model/table-options.js'
import type { CallOptions, Comparison, Timestamp, WriteOptions } from '../options.js'
import type { Duration } from './duration.js'
import type {
  FamilySchemaOptions,
  FieldFamily,
  Fields,
  MapFamily,
  PartType,
  Salt,
  ValueName,
  ValueType,
} from './t.js'

/* What the compiler infers from a schema. */

export type KeySchema =
  | readonly [PartType, ...PartType[]]
  | readonly [Salt, PartType, ...PartType[]]

export type FamilySchema = Fields | FieldFamily | MapFamily

export type FamilySchemas = Readonly<Record<string, FamilySchema>>

type TableSettings = Pick<TableOptions, 'durability' | 'splitSizeBytes' | 'flushSizeBytes'>

/** The settings of a family, given here, are for each family that does not have its own. */
export interface TableSchema<
  K extends KeySchema = KeySchema,
  F extends FamilySchemas = FamilySchemas,
>
  extends FamilySchemaOptions, TableSettings {
  readonly key: K
  readonly families: F
  /** Where a new table's second and later regions start; with a salt, in each bucket. */
  readonly splits?: readonly NoInfer<Prefixes<Tuple<K>>>[]
}

/** What `defineTable` returns, and `Database.ensure` takes. */
export interface TableDefinition<
  K extends KeySchema = KeySchema,
  F extends FamilySchemas = FamilySchemas,
> {
  readonly name: string
  readonly key: K
  readonly families: F
  readonly splits?: readonly unknown[]
  readonly settings: FamilySchemaOptions & TableSettings
}

type PartValues<K> = { -readonly [I in keyof K]: K[I] extends PartType<infer T> ? T : never }
type Tuple<K> = PartValues<K extends readonly [Salt, ...infer Parts] ? Parts : K>
type Prefixes<T> = T extends readonly [...infer Head, unknown]
  ? Readonly<T> | Prefixes<Head>
  : never

export type KeyOf<D extends TableDefinition> = Readonly<Tuple<D['key']>>
/** A key, or its first parts. */
export type PrefixOf<D extends TableDefinition> = Prefixes<Tuple<D['key']>>

type Input<V> = V extends ValueType<infer T, unknown> ? T : never
type Output<V> = V extends ValueType<unknown, infer T> ? T : never
type FieldsOf<S> = S extends FieldFamily<infer F> ? F : S
export type FamilyName<D extends TableDefinition> = keyof D['families'] & string

/** Each column of a family: its name in a call, its qualifier, and the type of its values. */
type ColumnsIn<Name extends string, S> =
  S extends MapFamily<infer Q, infer V>
    ? { column: readonly [family: Name, qualifier: Q]; qualifier: Q; type: V }
    : {
        [Q in keyof FieldsOf<S> & string]: {
          column: `${Name}:${Q}`
          qualifier: Q
          type: FieldsOf<S>[Q]
        }
      }[keyof FieldsOf<S> & string]

type Columns<D extends TableDefinition, Name extends FamilyName<D> = FamilyName<D>> = {
  [N in Name]: ColumnsIn<N, D['families'][N]>
}[Name]

type Named<Each, Name extends ValueName> = Each extends {
  column: infer C
  type: { valueName: Name }
}
  ? C
  : never
type TypeAt<Each, C> = Each extends { column: infer Column; type: infer V }
  ? C extends Column
    ? V
    : never
  : never

/** `'family:field'`, or `[family, qualifier]` in a map. */
export type ColumnOf<D extends TableDefinition, Name extends ValueName = ValueName> = Named<
  Columns<D>,
  Name
>
export type CounterOf<D extends TableDefinition> = ColumnOf<D, 'counter' | 'bigCounter'>
export type ValueOf<D extends TableDefinition, C> = Output<TypeAt<Columns<D>, C>>

/** A family, or one column. */
export type Selector<D extends TableDefinition> = FamilyName<D> | ColumnOf<D>

type FamilyIn<S> = S extends readonly [infer F, unknown]
  ? F
  : S extends `${infer F}:${string}`
    ? F
    : S
type FieldIn<S, F extends string> = S extends F ? string : S extends `${F}:${infer Q}` ? Q : never

type FamilyRead<S, Chosen> =
  S extends MapFamily<infer Q, infer V>
    ? Map<Q, Output<V>>
    : { -readonly [Q in keyof FieldsOf<S> & Chosen]?: Output<FieldsOf<S>[Q]> }

type Flat<T> = { [K in keyof T]: T[K] } & {}

/** A row as it is read: its key, and every family that was selected. */
export type RowOf<D extends TableDefinition, S = FamilyName<D>> = Flat<
  { key: Tuple<D['key']> } & {
    [F in FamilyName<D> & FamilyIn<S>]: FamilyRead<D['families'][F], FieldIn<S, F>>
  }
>

type FamilyWrite<S> =
  S extends MapFamily<infer Q, infer V>
    ? | ReadonlyMap<Q, Input<V>>
      | (Q extends string ? Readonly<Record<string, Input<V> | undefined>> : never)
    : { readonly [Q in keyof FieldsOf<S>]?: Input<FieldsOf<S>[Q]> | undefined }

/** What a put writes. What is undefined is left as it is. */
export type ValuesOf<D extends TableDefinition> = {
  readonly [F in FamilyName<D>]?: FamilyWrite<D['families'][F]> | undefined
} & { readonly key?: never }

/** One version of a column. */
export interface Version<Value> {
  readonly timestamp: bigint
  readonly value: Value
}

type CellFor<Each> = Each extends { qualifier: infer Q; type: infer V }
  ? { readonly qualifier: Q; readonly timestamp: bigint; readonly value: Output<V> }
  : never
export type CellOf<D extends TableDefinition, F extends FamilyName<D>> = CellFor<Columns<D, F>>

export interface TimeOptions extends CallOptions {
  /** Only the versions with `min <= timestamp < max`. */
  readonly timeRange?: readonly [min: Timestamp, max: Timestamp] | undefined
  /** Only the version with this timestamp. */
  readonly timestamp?: Timestamp | undefined
}

export interface TypedGetOptions<S> extends TimeOptions {
  readonly select?: readonly S[] | undefined
  /** A filter of the byte level, which sees the stored bytes. */
  readonly filter?: string | Filter | undefined
}

export interface ListOptions extends TimeOptions {
  /** The most items. A listing that is read by `page` has none. */
  readonly limit?: number | undefined
}

export interface RangeOptions<Bound> extends ListOptions {
  /** Where the listing starts, in its own order. Included by default. */
  readonly start?: Bound | undefined
  /** Where it stops. Left out by default. */
  readonly stop?: Bound | undefined
  readonly includeStart?: boolean | undefined
  readonly includeStop?: boolean | undefined
  /** How a qualifier begins, or the part of a key that follows `prefix`. */
  readonly startsWith?: string | Uint8Array | undefined
}

export type CellsOptions<D extends TableDefinition, F extends FamilyName<D>> = RangeOptions<
  D['families'][F] extends MapFamily<infer Q> ? Q : string
>

export interface TypedScanOptions<D extends TableDefinition, S>
  extends TypedGetOptions<S>, RangeOptions<PrefixOf<D>> {
  /** Whole parts. If the last is a reversed host, its subdomains match too. */
  readonly prefix?: PrefixOf<D> | undefined
  readonly reversed?: boolean | undefined
}

export interface Expiry {
  /** The cells expire this long after their timestamp. They cannot outlast the family's TTL. */
  readonly ttl?: Duration | undefined
}

export interface Dating extends Expiry {
  /** The version to write. Defaults to the server's time. */
  readonly timestamp?: Timestamp | undefined
}

export interface TypedPutOptions extends Dating, WriteOptions {}
export interface TypedUpdateOptions extends Expiry, WriteOptions {}

export interface PutOf<D extends TableDefinition> extends Dating {
  readonly key: KeyOf<D>
  readonly values: ValuesOf<D>
}

/** With nothing set, the whole row. */
export interface DeletionOf<D extends TableDefinition> {
  readonly columns?: readonly Selector<D>[]
  /** Only the versions at or below this timestamp. */
  readonly upTo?: Timestamp
  /** Only this version. `'latest'` is the newest one of each column named. */
  readonly version?: Timestamp | 'latest'
}

type AppendFor<Each> = Each extends {
  column: infer C
  type: ValueType<infer T, unknown, 'string' | 'bytes'>
}
  ? { readonly append: C; readonly value: T } & Expiry
  : never

/** One step of `mutate`. Each sees the steps before it. */
export type MutationOf<D extends TableDefinition> =
  | ({ readonly put: ValuesOf<D> } & Dating)
  | { readonly delete: DeletionOf<D> }
  | ({ readonly increment: CounterOf<D>; readonly by?: number | bigint } & Expiry)
  | AppendFor<Columns<D>>

type ComparisonFor<Each> = Each extends { column: infer C; type: infer V }
  ? {
      readonly column: C
      readonly op?: V extends { valueName: 'json' } ? '=' | '!=' : Comparison
      readonly value: Input<V>
    }
  : never

export type ConditionOf<D extends TableDefinition> =
  /** The newest value `op` (by default, equals) this one. A missing cell fails. */
  | ComparisonFor<Columns<D>>
  | { readonly column: ColumnOf<D>; readonly exists: boolean }
  /** A filter of the byte level passes some cell of the row. */
  | { readonly filter: string | Filter }
