const MS_PER_400_YEARS = 146_097n * 86_400_000n
/** Past the year 2500 no zone's rules change, and the calendar repeats every 400 years. */
const REPEATS_FROM_MS = 17_000_000_000_000n

function two(value: number): string {
  return value < 10 ? `0${value}` : String(value)
}

function monthAndDay(date: Date): string {
  return `${two(date.getMonth() + 1)}-${two(date.getDate())}`
}

/** As Java prints a LocalDateTime, for any timestamp up to 2^63. */
export function localDateTime(timestamp: bigint): string {
  const cycles = timestamp > REPEATS_FROM_MS ? (timestamp - REPEATS_FROM_MS) / MS_PER_400_YEARS : 0n
  const date = new Date(Number(timestamp - cycles * MS_PER_400_YEARS))
  const year = date.getFullYear() + 400 * Number(cycles)
  const [seconds, ms] = [date.getSeconds(), date.getMilliseconds()]
  return (
    `${year > 9999 ? '+' : ''}${year}-${monthAndDay(date)}` +
    `T${two(date.getHours())}:${two(date.getMinutes())}` +
    (seconds > 0 || ms > 0 ? `:${two(seconds)}` : '') +
    (ms > 0 ? `.${String(ms).padStart(3, '0')}` : '')
  )
}

/** As Ruby prints a Time. */
export function rubyTime(ms: number): string {
  const date = new Date(ms)
  const [clock, zone] = date.toTimeString().split(' ')
  const offset = date.getTimezoneOffset() === 0 ? 'UTC' : zone!.slice('GMT'.length)
  return `${date.getFullYear()}-${monthAndDay(date)} ${clock} ${offset}`
}
