import { show } from '../../model/check.js'
import type { Attributes, FamilyDescriptor, TableDescriptor } from '../../model/descriptors.js'
import { StateError } from '../../model/errors.js'
import { newTable, type TableChanges, type TableOptions } from '../../model/table-options.js'
import type { FamilyLayout, Layout } from './layout.js'
import {
  FIELD_ATTRIBUTE,
  KEY_ATTRIBUTE,
  QUALIFIERS_ATTRIBUTE,
  SEEN_ATTRIBUTE,
  VALUES_ATTRIBUTE,
} from './stored-schema.js'

/* Compares a schema with a table. */

type Settings = Record<string, unknown>
type Change = Settings & { attributes: Record<string, string> }

/** For the settings that say what is kept: the less a value keeps, the lower its rank. */
const RETENTION: Readonly<Record<string, (value: unknown) => number>> = {
  versions: Number,
  minVersions: Number,
  ttlSeconds: Number,
  keepDeletedCells: (value) => [false, 'ttl', true].indexOf(value as boolean),
}

function codecNames({ mapValues, qualifiers, fields }: FamilyLayout): Attributes {
  if (!mapValues)
    return Object.fromEntries(
      fields.map((f) => [FIELD_ATTRIBUTE + f.fieldName, f.codec.storedName]),
    )
  return { [QUALIFIERS_ATTRIBUTE]: qualifiers.storedName, [VALUES_ATTRIBUTE]: mapValues.storedName }
}

function seenIn(attributes: Attributes): Set<string> {
  return new Set(attributes[SEEN_ATTRIBUTE]?.split(' '))
}

function kindOf(attributes: Attributes): 'a map' | 'named fields' | undefined {
  if (VALUES_ATTRIBUTE in attributes) return 'a map'
  const hasFields = Object.keys(attributes).some((key) => key.startsWith(FIELD_ATTRIBUTE))
  return hasFields ? 'named fields' : undefined
}

function subjectOf(attribute: string, family: string): string {
  if (attribute === KEY_ATTRIBUTE) return 'the key'
  if (attribute.startsWith(FIELD_ATTRIBUTE))
    return `column ${show(`${family}:${attribute.slice(FIELD_ATTRIBUTE.length)}`)}`
  return `the ${attribute === VALUES_ATTRIBUTE ? 'values' : 'qualifiers'} of family ${show(family)}`
}

/** The table that the schema would be by itself, without the names of its codecs. */
function bareOptions({ settings, families }: Layout): TableOptions {
  const entries = families.map((family) => [family.name, family.settings] as const)
  return { ...settings, families: Object.fromEntries(entries) }
}

/** What it takes to bring one table in line with a schema. It throws if that would lose data. */
export class SchemaChanges {
  /** Whether the changes do more than note which settings were seen. */
  areNeeded = false
  /** The settings in which the table keeps more than this schema, an earlier one, asks. */
  readonly passedOver: string[] = []
  private readonly refusals: string[] = []
  private readonly newFamilies = new Map<string, FamilyLayout>()
  private readonly families = new Map<string, Change>()
  private readonly table: Change = { attributes: {} }

  constructor(layout: Layout, stored: TableDescriptor) {
    const wanted = newTable(layout.name, bareOptions(layout), () => 0)
    this.compareCodecs(this.table, '', stored.attributes, {
      [KEY_ATTRIBUTE]: layout.key.storedName,
    })
    this.compareSettings(this.table, 'the table', stored, wanted, Object.keys(layout.settings))
    for (const [i, family] of layout.families.entries()) {
      const current = stored.families.find(({ name }) => name === family.name)
      if (current) this.compareFamily(family, current, wanted.families[i]!)
      else this.newFamilies.set(family.name, family)
    }
    this.areNeeded ||= this.newFamilies.size > 0
    if (this.refusals.length > 0) {
      throw new StateError(
        'SCHEMA_MISMATCH',
        `The schema does not fit table ${layout.name}, which is left as it is. It would change ${this.refusals.join('; ')}`,
      )
    }
  }

  static toCreate(layout: Layout): TableOptions {
    const options = bareOptions(layout)
    const bare = newTable(layout.name, options, () => 0)
    const { table, families } = new SchemaChanges(layout, bare)
    const typed = layout.families.map(
      ({ name, settings }) => [name, { ...settings, ...families.get(name) }] as const,
    )
    return { ...options, ...table, families: Object.fromEntries(typed), splits: layout.splits }
  }

  /**
   * The next alteration, if one is left. Others can see a new family a moment before the servers
   * have it, so its codecs are named only in a second step: whoever sees them may write at once.
   */
  next(): TableChanges | undefined {
    if (this.newFamilies.size > 0) {
      const entries = Array.from(this.newFamilies, ([name, { settings }]) => [name, settings])
      return { families: Object.fromEntries(entries) }
    }
    const changes = [this.table, ...this.families.values()]
    const hasNotes = changes.some(({ attributes }) => Object.keys(attributes).length > 0)
    if (!this.areNeeded && !hasNotes) return undefined
    return { ...this.table, families: Object.fromEntries(this.families) }
  }

  private compareFamily(
    family: FamilyLayout,
    current: FamilyDescriptor,
    wanted: FamilyDescriptor,
  ): void {
    const change: Change = { attributes: {} }
    this.families.set(family.name, change)
    const owner = `family ${show(family.name)}`
    const names = codecNames(family)
    const kind = kindOf(current.attributes)
    if (kind && kind !== kindOf(names))
      this.refusals.push(`${owner} from ${kind} to ${kindOf(names)}`)
    else this.compareCodecs(change, family.name, current.attributes, names)

    // To leave out the TTL lifts one that a schema has set, but not one that an operator has.
    const keys = new Set(Object.keys(family.settings))
    if (seenIn(current.attributes).has(`ttlSeconds=${current.ttlSeconds}`)) keys.add('ttlSeconds')
    this.compareSettings(change, owner, current, wanted, keys)
  }

  private compareCodecs(
    change: Change,
    family: string,
    stored: Attributes,
    wanted: Attributes,
  ): void {
    for (const [attribute, name] of Object.entries(wanted)) {
      const current = stored[attribute]
      if (current === undefined) {
        change.attributes[attribute] = name
        this.areNeeded = true
      } else if (current !== name) {
        this.refusals.push(`${subjectOf(attribute, family)} from ${show(current)} to ${show(name)}`)
      }
    }
  }

  /**
   * A value that was seen before may come from older code, so it is neither refused nor applied
   * again. But a table never keeps less than any schema asks.
   */
  private compareSettings<T extends { readonly attributes: Attributes }>(
    change: Change,
    owner: string,
    stored: T,
    wanted: T,
    keys: Iterable<string>,
  ): void {
    const seen = seenIn(stored.attributes)
    const seenCount = seen.size
    for (const key of keys) {
      const [from, to] = [(stored as Settings)[key], (wanted as Settings)[key]]
      const wasSeen = seen.has(`${key}=${String(to)}`)
      seen.add(`${key}=${String(to)}`)
      if (from === to) continue
      const rank = RETENTION[key]
      const step = `${key} of ${owner} from ${show(from)} to ${show(to)}`
      if (key === 'newVersionBehavior') {
        this.refusals.push(`${step}, which is fixed at creation`)
      } else if (rank && rank(to) < rank(from)) {
        const outcomes = wasSeen ? this.passedOver : this.refusals
        outcomes.push(`${step}, which drops data (alterTable does that, if it is meant)`)
      } else if (rank || !wasSeen) {
        seen.add(`${key}=${String(from)}`)
        change[key] = to ?? null
        this.areNeeded = true
      }
    }
    if (seen.size > seenCount) change.attributes[SEEN_ATTRIBUTE] = [...seen].join(' ')
  }
}
