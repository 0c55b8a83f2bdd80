import { Slab } from '../../model/bytes.js'
import {
  checkFilledList,
  checkInteger,
  checkKeys,
  checkList,
  checkRecord,
  checkString,
  isRecord,
  show,
} from '../../model/check.js'
import { InputError, invalid } from '../../model/errors.js'
import { checkFamilyName, checkTableName, compareNames } from '../../model/names.js'
import type { FamilyOptions, TableOptions } from '../../model/table-options.js'
import type { Column, ColumnName } from '../options.js'
import { durationMs } from './duration.js'
import { jsonCodec } from './json-codec.js'
import { inBucket, KeyCodec } from './key-codec.js'
import {
  type FamilySchemaOptions,
  type FieldFamily,
  type Fields,
  type MapFamily,
  type PartType,
  t,
  type ValueType,
} from './t.js'
import type { FamilySchema, KeySchema, TableDefinition } from './types.js'
import { BYTES_CODEC, FIXED_CODECS, STRING_CODEC, type ValueCodec } from './value-codecs.js'

/* A schema once it is checked, with the codecs that it names. */

const FAMILY_SETTINGS = [
  'versions',
  'ttl',
  'minVersions',
  'keepDeletedCells',
  'newVersionBehavior',
  'compression',
  'bloomFilter',
  'blockSizeBytes',
  'blockCache',
]
const MAX_BUCKETS = 256
const TABLE_SETTINGS = ['durability', 'splitSizeBytes', 'flushSizeBytes']

/** One column, as the byte level names it, with its codec. */
export interface TypedColumn {
  readonly name: ColumnName
  /** The same. A field's is text, which the byte level parses only once. */
  readonly column: Column
  readonly codec: ValueCodec
  /** For messages. */
  readonly what: string
}

export interface Field extends TypedColumn {
  readonly column: string
  readonly fieldName: string
  readonly qualifier: Slab
}

function valueCodec(what: string, type: ValueType): ValueCodec {
  const name = isRecord(type) ? type.valueName : undefined
  if (name === 'string') return STRING_CODEC
  if (name === 'bytes') return BYTES_CODEC
  if (name === 'json') {
    const { validator } = type
    if (!('validator' in type) || typeof validator?.['~standard']?.validate === 'function')
      return jsonCodec(validator)
    throw invalid(`The validator of ${what} must be a Standard Schema, not ${show(validator)}`)
  }
  if (name !== undefined && Object.hasOwn(FIXED_CODECS, name)) return FIXED_CODECS[name]
  throw invalid(`The type of ${what} must be one for values, such as t.string, not ${show(type)}`)
}

function checkPart(what: string, type: unknown): PartType {
  const name = isRecord(type) ? type['partName'] : undefined
  if (typeof name === 'string' && Object.hasOwn(t, name)) return type as PartType
  throw invalid(`The type of ${what} must be one for keys, such as t.string, not ${show(type)}`)
}

function keyCodec(schema: KeySchema): KeyCodec {
  checkList('key', schema)
  const [first] = schema
  const isSalted = isRecord(first) && 'bucketCount' in first
  const types = isSalted ? schema.slice(1) : schema
  checkFilledList('key', types)
  return new KeyCodec(
    'key',
    types.map((type, i) => checkPart(`the key's part ${i + 1}`, type)),
    isSalted ? checkInteger('The number of buckets', first.bucketCount, 2, MAX_BUCKETS) : 0,
  )
}

function familySettings(owner: string, { ttl, ...others }: FamilySchemaOptions): FamilyOptions {
  if (ttl === undefined) return others
  return { ...others, ttlSeconds: Math.ceil(durationMs(`ttl of ${owner}`, ttl) / 1000) }
}

function defined<T extends object>(options: T): T {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T
}

export class FamilyLayout {
  readonly nameBytes: Slab
  /** For messages. */
  readonly what: string
  readonly settings: FamilyOptions
  readonly qualifiers: KeyCodec
  /** Set if it is a map, which has no fields. */
  readonly mapValues: ValueCodec | undefined = undefined
  /** In the order of their qualifiers. */
  readonly fields: readonly Field[] = []
  /** Whether a plain object would seem to have one of the fields, such as `constructor`. */
  readonly shadowsPrototype: boolean
  private readonly fieldsByName: ReadonlyMap<string, Field>
  private readonly valueWhat: string

  constructor(
    readonly name: string,
    given: FamilySchema,
    defaults: FamilySchemaOptions,
  ) {
    if (name === 'key' || name === '__proto__')
      throw invalid(`A typed table cannot have a family named ${show(name)}`)
    const owner = `family ${show(checkFamilyName(name))}`
    checkRecord(`The schema of ${owner}`, given)
    const schema = (typeof given['~family'] === 'string' ? given : t.family(given as Fields)) as
      | FieldFamily
      | MapFamily
    const isMap = schema['~family'] === 'map'
    checkKeys(owner, schema.options, isMap ? [...FAMILY_SETTINGS, 'qualifier'] : FAMILY_SETTINGS)
    const { qualifier = t.string, ...options } = schema.options as MapFamily['options']

    this.nameBytes = new Slab(Buffer.from(name))
    this.what = `The values of ${owner}`
    this.valueWhat = `A value in ${owner}`
    this.settings = familySettings(owner, { ...defaults, ...defined(options) })
    this.qualifiers = new KeyCodec('qualifier', [checkPart(`a qualifier of ${owner}`, qualifier)])
    if (isMap) this.mapValues = valueCodec(`the values of ${owner}`, schema.values)
    else this.fields = this.fieldsOf(owner, schema.fields)
    this.fieldsByName = new Map(this.fields.map((field) => [field.fieldName, field]))
    this.shadowsPrototype = this.fields.some(({ fieldName }) => fieldName in {})
  }

  /** A field by its name, or a column of a map by its qualifier. */
  column(qualifier: unknown): TypedColumn {
    if (this.mapValues) {
      const name = { family: this.name, qualifier: this.qualifiers.bytes([qualifier]) }
      return { name, column: name, codec: this.mapValues, what: this.valueWhat }
    }
    const field = this.fieldsByName.get(qualifier as string)
    if (field) return field
    const known = [...this.fieldsByName.keys()].join(', ')
    throw invalid(`Family ${show(this.name)} has no field ${show(qualifier)}. Known: ${known}`)
  }

  private fieldsOf(owner: string, fields: Fields): Field[] {
    checkRecord(`The fields of ${owner}`, fields)
    const entries = Object.entries(fields).sort(([a], [b]) => compareNames(a, b))
    if (entries.length === 0 || typeof (fields as Partial<ValueType>).valueName === 'string')
      throw invalid(`The schema of ${owner} must name its fields, or be a t.map()`)
    return entries.map(([fieldName, type]) => {
      const column = `${this.name}:${checkString('The name of a field', fieldName)}`
      return {
        name: { family: this.name, qualifier: fieldName },
        column,
        codec: valueCodec(show(column), type),
        what: `The value of ${show(column)}`,
        fieldName,
        qualifier: new Slab(Buffer.from(fieldName)),
      }
    })
  }
}

export class Layout {
  readonly name: string
  readonly key: KeyCodec
  /** In the order of their names. */
  readonly families: readonly FamilyLayout[]
  readonly settings: Omit<TableOptions, 'families' | 'splits'>
  readonly splits: readonly Uint8Array[]
  private readonly familiesByName: ReadonlyMap<string, FamilyLayout>
  private readonly fieldsByColumn = new Map<unknown, Field>()

  constructor(definition: TableDefinition) {
    if (typeof definition?.settings !== 'object')
      throw invalid(`ensure takes what defineTable returns, not ${show(definition)}`)
    const { key, families, splits = [], settings } = definition
    this.name = checkTableName(definition.name)
    const known = ['key', 'families', 'splits', ...FAMILY_SETTINGS, ...TABLE_SETTINGS]
    checkKeys(`the schema of table ${this.name}`, settings, known)
    const { durability, splitSizeBytes, flushSizeBytes, ...defaults } = settings
    this.settings = defined({ durability, splitSizeBytes, flushSizeBytes })
    this.key = keyCodec(key)
    this.splits = this.splitsOf(splits)

    checkRecord('families', families)
    this.families = Object.entries(families)
      .sort(([a], [b]) => compareNames(a, b))
      .map(([name, schema]) => new FamilyLayout(name, schema, defined(defaults)))
    if (this.families.length === 0) throw invalid('Table must have at least one column family')
    this.familiesByName = new Map(this.families.map((family) => [family.name, family]))
    for (const { fields } of this.families)
      for (const field of fields) this.fieldsByColumn.set(field.column, field)
  }

  family(name: unknown): FamilyLayout {
    const family = this.familiesByName.get(name as string)
    if (family) return family
    const known = [...this.familiesByName.keys()].join(', ')
    const message = `The schema of table ${this.name} has no family ${show(name)}. Known: ${known}`
    throw new InputError('UNKNOWN_FAMILY', message)
  }

  /** Takes `'family:field'` or `[family, qualifier]`. */
  column(column: unknown): TypedColumn {
    if (Array.isArray(column) && column.length === 2)
      return this.family(column[0]).column(column[1])
    const field = this.fieldsByColumn.get(column)
    if (field) return field
    const colon = typeof column === 'string' ? column.indexOf(':') : -1
    if (colon >= 0) {
      const family = this.family((column as string).slice(0, colon))
      if (!family.mapValues) return family.column((column as string).slice(colon + 1))
    }
    throw invalid(
      `A column must be 'family:field', or [family, qualifier] in a map, not ${show(column)}`,
    )
  }

  /** A column that must have one of these codecs. */
  columnFor(operation: string, column: unknown, ...storedNames: string[]): TypedColumn {
    const found = this.column(column)
    const { storedName } = found.codec
    if (storedNames.includes(storedName)) return found
    throw invalid(
      `${operation} needs a column of ${storedNames.join(' or ')}, and ${show(column)} is ${storedName}`,
    )
  }

  /** Families and columns, as the byte level names them. */
  selectors(what: string, selectors: unknown): Column[] {
    checkFilledList(what, selectors)
    return Array.from(selectors as unknown[], (selector) =>
      typeof selector === 'string' && !selector.includes(':')
        ? this.family(selector).name
        : this.column(selector).column,
    )
  }

  private splitsOf(splits: readonly unknown[]): Uint8Array[] {
    checkList('splits', splits)
    const groups = splits.map((split) => this.key.group('A split', split))
    if (this.key.bucketCount === 0) return groups.map((group) => group.startRow)
    return Array.from({ length: this.key.bucketCount }, (_, bucket) => [
      ...(bucket > 0 ? [Uint8Array.of(bucket)] : []),
      ...groups.map((group) => inBucket(bucket, group).startRow),
    ]).flat()
  }
}
