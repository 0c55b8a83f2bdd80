import type { FileSystem } from '../fs/file-system.js'
import { checkInteger, checkKeys, show } from '../model/check.js'
import { type Clock, type Random, systemClock, systemRandom } from '../model/environment.js'
import { invalid, toError } from '../model/errors.js'
import { checkSettings, type ServerSettings, SETTING_NAMES } from '../server/settings.js'

export interface OpenOptions extends Partial<ServerSettings> {
  /** Where the files are kept. Defaults to the local disk. */
  readonly fs?: FileSystem
  /**
   * Told when a background flush, compaction, split or sweep fails. These are tried again, and lose
   * nothing. Defaults to a process warning.
   */
  readonly onError?: (error: Error) => void
  /** How long to wait for another process to let go of the folder. Defaults to 3,000. */
  readonly lockWaitMs?: number
  /** For tests that control time and chance. */
  readonly clock?: Clock
  readonly random?: Random
}

export interface Environment {
  readonly lockWaitMs: number
  readonly settings: ServerSettings
  readonly clock: Clock
  readonly random: Random
  readonly onError: (error: unknown) => void
}

/** Enough for a process that was told to stop to flush and close. */
const LOCK_WAIT_MS = 3000

const METHODS = {
  fs: ['lockFolder', 'create', 'createIfAbsent', 'open', 'recoverLog', 'list', 'remove'],
  clock: ['now', 'monotonic', 'sleep', 'every'],
}

export interface ConnectOptions {
  /** Defaults to the environment variable WINDROW_TOKEN. */
  readonly token?: string | undefined
  /** `ca`, in PEM, is trusted in place of the system's authorities. */
  readonly tls?: { readonly ca?: string | Uint8Array | undefined } | undefined
  /** How long a call is tried, through failures and recoveries. Defaults to 30,000. */
  readonly timeoutMs?: number | undefined
}

function warn(error: Error): void {
  process.emitWarning(
    `Background work failed and will be tried again: ${error.message}`,
    'WindrowWarning',
  )
}

export function checkOpenOptions(options: OpenOptions): Environment {
  // A string here is likely a token, and is not shown.
  if (typeof options === 'string') throw invalid('The options of open must be an object')
  checkKeys('the options of open', options, [
    ...SETTING_NAMES,
    'fs',
    'onError',
    'lockWaitMs',
    'clock',
    'random',
    'token',
    'tls',
    'timeoutMs',
  ])
  const { clock = systemClock, random = systemRandom, onError = warn } = options
  const functions = new Map<string, unknown>(Object.entries({ random, onError }))
  for (const name of ['fs', 'clock'] as const) {
    const given = options[name] as Record<string, unknown> | null | undefined
    if (given !== undefined)
      for (const method of METHODS[name]) functions.set(`${name}.${method}`, given?.[method])
  }
  for (const [name, value] of functions) {
    if (typeof value !== 'function') throw invalid(`${name} must be a function, not ${show(value)}`)
  }
  // On its own tick, so that a handler which throws cannot break off the work that called it.
  const report = (error: unknown): void => process.nextTick(onError, toError(error))
  const lockWaitMs = checkInteger('lockWaitMs', options.lockWaitMs ?? LOCK_WAIT_MS, 0, Infinity)
  return { settings: checkSettings(options), lockWaitMs, clock, random, onError: report }
}
