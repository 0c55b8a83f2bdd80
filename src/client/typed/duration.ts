import { checkKeys, show } from '../../model/check.js'
import { invalid } from '../../model/errors.js'

const UNIT_MS = { days: 86_400_000, hours: 3_600_000, minutes: 60_000, seconds: 1000 }
const UNITS = Object.keys(UNIT_MS)

/** The sum of its parts. */
export type Duration = { readonly [Unit in keyof typeof UNIT_MS]?: number }

export function durationMs(what: string, duration: Duration): number {
  checkKeys(what, duration, UNITS)
  let ms = 0
  for (const [unit, amount] of Object.entries(duration)) {
    ms += typeof amount === 'number' && amount >= 0 ? amount * UNIT_MS[unit as keyof Duration] : NaN
  }
  ms = Math.round(ms)
  if (Number.isSafeInteger(ms) && ms > 0) return ms
  throw invalid(`${what} must be a length of time such as { days: 30 }, not ${show(duration)}`)
}
