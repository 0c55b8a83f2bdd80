import { checkInteger } from '../model/check.js'
import { GIB, KIB, MIB } from '../model/limits.js'

const HOUR_MS = 3_600_000

export interface ServerSettings {
  /** The most memory for cached HFile blocks. */
  readonly blockCacheBytes: number
  /** The most memory for all MemStores. Flushing starts at half of it, and writers slow before it. */
  readonly memstoreBytes: number
  /** A region flushes once its MemStores hold more, unless its table says otherwise. */
  readonly flushSizeBytes: number
  /** A region flushes once its oldest unflushed write is this old. */
  readonly flushAgeMs: number
  /** A region splits once its files hold more, unless its table says otherwise. */
  readonly splitSizeBytes: number
  /** In a cluster, a region with more calls a second than this splits, if a server is free for half. */
  readonly splitLoadPerSecond: number
  /** The log starts a new file past this size. */
  readonly walSegmentBytes: number
  /** Past this size, the regions that pin the log's oldest file flush. It bounds replay. */
  readonly maxWalBytes: number
  /** The mean time between major compactions of a family; each region is off by up to half. 0 is never. */
  readonly majorCompactionPeriodMs: number
}

const ANY = Number.MAX_SAFE_INTEGER

const SETTINGS: Record<keyof ServerSettings, [initial: number, min: number, max: number]> = {
  blockCacheBytes: [256 * MIB, 0, ANY],
  memstoreBytes: [256 * MIB, 16 * KIB, 4 * GIB],
  flushSizeBytes: [64 * MIB, KIB, GIB],
  flushAgeMs: [HOUR_MS, 1, ANY],
  splitSizeBytes: [GIB, KIB, ANY],
  splitLoadPerSecond: [5000, 1, ANY],
  walSegmentBytes: [32 * MIB, 1, GIB],
  maxWalBytes: [512 * MIB, 1, ANY],
  majorCompactionPeriodMs: [7 * 24 * HOUR_MS, 0, ANY],
}

export const SETTING_NAMES = Object.keys(SETTINGS) as (keyof ServerSettings)[]

export function checkSettings(options: Partial<ServerSettings>): ServerSettings {
  const entries = SETTING_NAMES.map((name) => {
    const [initial, min, max] = SETTINGS[name]
    return [name, checkInteger(name, options[name] ?? initial, min, max)]
  })
  return Object.fromEntries(entries) as ServerSettings
}
