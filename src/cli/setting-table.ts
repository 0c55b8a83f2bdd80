import { DEFAULT_PORT } from '../rpc/limits.js'
import { checkSettings, type ServerSettings } from '../server/settings.js'

export type Role = 'serve' | 'master' | 'regionserver'

export interface Setting {
  /** A `folder` or `file` in a config file is relative to that file. A `secret` is never shown. */
  readonly kind: 'text' | 'folder' | 'file' | 'integer' | 'switch' | 'secret'
  readonly help: string
  /** Of an integer that the engine does not check. */
  readonly range?: readonly [min: number, max: number]
  readonly isForClusters?: boolean
}

/** They differ, so that a master and a region server can share a machine. */
export const DEFAULT_PORTS: Record<Role, number> = {
  serve: DEFAULT_PORT,
  master: DEFAULT_PORT,
  regionserver: DEFAULT_PORT + 1,
}

const ENGINE_DEFAULTS = checkSettings({})

function engine(name: keyof ServerSettings, help: string): Setting & { kind: 'integer' } {
  return { kind: 'integer', help: `${help} (default: ${ENGINE_DEFAULTS[name]})` }
}

/** All that a server can be told. Flags, variables, config keys and help are made from this. */
export const SETTINGS = {
  data: { kind: 'folder', help: "the store's folder, which is created if need be" },
  host: { kind: 'text', help: 'the address to listen on (default: 127.0.0.1)' },
  port: { kind: 'integer', range: [0, 65_535], help: 'the port to listen on; 0 takes a free one' },
  zookeeper: { kind: 'text', isForClusters: true, help: 'host:port,host:port[/path]' },
  advertise: {
    kind: 'text',
    isForClusters: true,
    help: 'the host:port at which others reach this process',
  },
  sessionTimeoutMs: {
    kind: 'integer',
    range: [100, 3_600_000],
    isForClusters: true,
    help: 'how long ZooKeeper waits for a silent process',
  },
  tlsCert: { kind: 'file', help: 'the TLS certificate, in PEM' },
  tlsKey: { kind: 'file', help: "the certificate's key, in PEM" },
  tlsCa: {
    kind: 'file',
    isForClusters: true,
    help: "the authority that signed the other processes' certificates, in PEM",
  },
  requireToken: { kind: 'switch', help: 'ask callers on loopback for a token too' },
  secret: { kind: 'secret', help: 'a token with every right, which servers show each other' },
  secretFile: { kind: 'file', help: 'a file that holds the secret; or set WINDROW_SECRET' },
  ...({
    blockCacheBytes: engine('blockCacheBytes', 'memory for cached blocks'),
    memstoreBytes: engine('memstoreBytes', 'memory for unflushed writes'),
    flushSizeBytes: engine('flushSizeBytes', 'a region flushes past this size'),
    flushAgeMs: engine('flushAgeMs', 'a region flushes a write this old'),
    splitSizeBytes: engine('splitSizeBytes', 'a region splits past this size'),
    splitLoadPerSecond: engine('splitLoadPerSecond', "a cluster's region splits past these calls"),
    walSegmentBytes: engine('walSegmentBytes', 'the size of a log file'),
    maxWalBytes: engine('maxWalBytes', 'the most log that a recovery replays'),
    majorCompactionPeriodMs: engine('majorCompactionPeriodMs', 'between major compactions'),
  } satisfies Record<keyof ServerSettings, Setting>),
} as const satisfies Record<string, Setting>

export type SettingName = keyof typeof SETTINGS

export function settingsOf(role: Role): [SettingName, Setting][] {
  const all = Object.entries(SETTINGS) as [SettingName, Setting][]
  return all.filter(([, { isForClusters }]) => role !== 'serve' || !isForClusters)
}

export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`
}

export function variableOf(name: string): string {
  return `WINDROW_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`
}
