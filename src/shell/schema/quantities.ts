import { GIB, KIB, MIB, UNLIMITED } from '../../model/limits.js'
import { integerFrom, type Reader } from '../options.js'
import { mustBe } from '../ruby/arguments.js'
import type { Value } from '../ruby/values.js'

/* Sizes and durations, as `describe` prints them and as `create` reads them back. */

type Units = readonly (readonly [name: string, size: number])[]

const SIZES: Units = [
  ['TB', 1024 * GIB],
  ['GB', GIB],
  ['MB', MIB],
  ['KB', KIB],
  ['B', 1],
]
const DURATIONS: Units = [
  ['DAY', 86_400],
  ['HOUR', 3600],
  ['MINUTE', 60],
  ['SECOND', 1],
]

function parts(total: number, units: Units): [number, string][] {
  return units.flatMap(([name, size], i): [number, string][] => {
    const count = Math.floor((total % (units[i - 1]?.[1] ?? Infinity)) / size)
    return count > 0 ? [[count, name]] : []
  })
}

/** Reads `90`, `'1 MINUTE 30 SECONDS'` or `'90 SECONDS (1 MINUTE 30 SECONDS)'`. */
function total(what: string, value: Value, units: Units): Value {
  if (typeof value !== 'string' || /^-?\d+$/.test(value)) return value
  let sum = 0n
  const [exact] = value.slice(0, 200).toUpperCase().split('(')
  const rest = exact!.replace(/(\d+) *([A-Z]+)/g, (whole, count: string, name: string) => {
    const unit = units.find(([unitName]) => name === unitName || name === `${unitName}S`)
    if (unit) sum += BigInt(count) * BigInt(unit[1])
    return unit ? '' : whole
  })
  if (rest.trim() === '') return sum
  throw mustBe(what, `a number, which may have units (${units.map(([n]) => n).join(', ')})`, value)
}

export function sizeFrom(min: number, max?: number): Reader<number> {
  return (what, value) => integerFrom(min, max)(what, total(what, value, SIZES))
}

export function showSize(bytes: number): string {
  const pieces = parts(bytes, SIZES).map(([count, unit]) => `${count}${unit}`)
  return `${bytes} B (${pieces.join(' ')})`
}

export function asTtlSeconds(what: string, value: Value): number {
  if (typeof value === 'string' && value.toUpperCase() === 'FOREVER') return UNLIMITED
  return integerFrom(1, UNLIMITED)(what, total(what, value, DURATIONS))
}

export function showTtl(seconds: number): string {
  const counted = ([count, unit]: [number, string]): string =>
    `${count} ${unit}${count === 1 ? '' : 'S'}`
  if (seconds === Infinity) return 'FOREVER'
  if (seconds < 60) return counted([seconds, 'SECOND'])
  return `${seconds} SECONDS (${parts(seconds, DURATIONS).map(counted).join(' ')})`
}
