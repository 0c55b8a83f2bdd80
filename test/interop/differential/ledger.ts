import type { FamilyOptions } from '../../../src/index.js'
import type { CellFields } from './operation.js'

interface Marker {
  type: string
  qualifier: string
  timestamp: bigint
  /** How many flushes came before it. */
  flushes: number
}

/** The puts and markers that one family of one row may still hold, in either store. */
export class FamilyHistory {
  /** By qualifier, newest first. */
  readonly puts = new Map<string, bigint[]>()
  private readonly markers: Marker[] = []

  constructor(
    readonly options: FamilyOptions,
    private readonly ledger: Ledger,
  ) {}

  get versions() {
    return this.options.versions === 'all' ? Infinity : this.options.versions!
  }

  add(qualifier: string, timestamp: bigint, type: string) {
    if (type === 'Put') {
      const puts = this.puts.get(qualifier) ?? []
      if (puts.includes(timestamp)) return
      this.puts.set(
        qualifier,
        [...puts, timestamp].sort((a, b) => (a < b ? 1 : -1)),
      )
      return
    }
    const isKnown = (marker: Marker) =>
      marker.timestamp === timestamp && marker.type === type && marker.qualifier === qualifier
    if (this.markers.some(isKnown)) return
    this.markers.push({ type, qualifier, timestamp, flushes: this.ledger.flushes })
  }

  markersOver(qualifier: string, timestamp: bigint) {
    return this.markers.filter(
      (marker) =>
        (isOfOneVersion(marker) ? timestamp === marker.timestamp : timestamp <= marker.timestamp) &&
        (marker.qualifier === qualifier || marker.type.startsWith('DeleteFamily')),
    )
  }

  hasFamilyMarkerBelow(timestamp: bigint) {
    return this.markers.some(
      (marker) => marker.type.startsWith('DeleteFamily') && marker.timestamp < timestamp,
    )
  }

  undeleted(qualifier: string) {
    const puts = this.puts.get(qualifier) ?? []
    return puts.filter((timestamp) => this.markersOver(qualifier, timestamp).length === 0)
  }

  hasExpired(timestamp: bigint) {
    return timestamp < Date.now() - (this.options.ttlSeconds ?? Infinity) * 1000
  }

  /** Those of a column's versions that lie beyond VERSIONS or MIN_VERSIONS. */
  excess(timestamps: bigint[]) {
    const { minVersions = 0 } = this.options
    return timestamps.filter((timestamp, rank) =>
      this.hasExpired(timestamp) ? minVersions > 0 && rank >= minVersions : rank >= this.versions,
    )
  }
}

export function isOfOneVersion({ type }: Marker) {
  return type === 'Delete' || type === 'DeleteFamilyVersion'
}

/**
 * What has been written to a table, as HBase's raw scans tell it. It predicts no answer. It only
 * tells the generator where HBase's answer would depend on when it last flushed or compacted.
 */
export class Ledger {
  flushes = 0
  readonly rows = new Map<string, Map<string, FamilyHistory>>()

  constructor(
    readonly families: Record<string, FamilyOptions>,
    /** The first rows of HBase's regions. */
    readonly splits: string[],
  ) {}

  history(row: string, family: string) {
    if (!this.rows.has(row)) this.rows.set(row, new Map())
    const histories = this.rows.get(row)!
    if (!histories.has(family))
      histories.set(family, new FamilyHistory(this.families[family]!, this))
    return histories.get(family)!
  }

  record(stored: CellFields[]) {
    for (const [row, family, qualifier, timestamp, type] of stored) {
      this.history(row, family).add(qualifier, BigInt(timestamp), type)
    }
  }

  /** After a major compaction of both stores, with all that HBase has left. */
  startOver(stored: CellFields[]) {
    for (const histories of this.rows.values()) {
      for (const [family, { options }] of histories) {
        if (!options.keepDeletedCells) histories.delete(family)
      }
    }
    this.record(stored)
    this.flushes++
  }
}
