import type { Row } from '../../../src/client/row.js'
import { hasCode } from '../../../src/model/errors.js'
import { Violation } from '../world/scheduler.js'

/*
 * Every write has a number of its own, and leaves a mark in its row:
 *
 *   append     its number at the end of LOG, and 1 more in LOG_LENGTH, which is in another family
 *   put        a column named by its number, which gets a second version if it is applied twice
 *   increment  1 more in COUNTER
 *
 * So a read tells which writes came before it. It must show each write that anyone knew of when it
 * began, none twice, and none that was refused; and of any two logs, one must begin the other.
 * For these operations, that is linearizability.
 */
export const LOG = 'a:log'
export const LOG_LENGTH = 'b:length'
export const COUNTER = 'a:counter'
export const PUT_FAMILY = 'b'

export interface Write {
  readonly id: number
  readonly kind: 'append' | 'put' | 'increment'
  readonly row: string
  readonly startedAt: number
  /** When it was acknowledged or first read. */
  knownAt: number
  isRefused: boolean
  /** When a delete of a put's column was first begun, and when it was known to be done. */
  doomedAt: number
  goneAt: number
}

/** The moments between which a read took its data. */
export interface Interval {
  readonly from: number
  readonly to: number
}

class RowHistory {
  readonly writes = new Map<number, Write>()
  longestLog = ''
  /** Each value that the counter was seen to have, and when. */
  readonly counts: { value: number; at: number }[] = []
  readonly incrementResults = new Set<number>()
}

/** What clients have been told about one table. It throws at an answer that does not fit. */
export class History {
  private readonly rows = new Map<string, RowHistory>()
  private moment = 0

  /** Moments order what clients see, also within one instant. */
  now() {
    return ++this.moment
  }

  begin(kind: Write['kind'], row: string): Write {
    const id = this.now()
    const unknown = { knownAt: Infinity, doomedAt: Infinity, goneAt: Infinity }
    const write = { id, kind, row, startedAt: id, isRefused: false, ...unknown }
    this.of(row).writes.set(id, write)
    return write
  }

  acknowledge(write: Write) {
    write.knownAt = Math.min(write.knownAt, this.now())
  }

  refuse(write: Write) {
    write.isRefused = true
    if (write.knownAt < Infinity) throw refusedButApplied(write)
  }

  /** Only `UNAVAILABLE` promises that nothing was changed. */
  fail(write: Write, error: unknown) {
    if (hasCode(error, 'UNAVAILABLE')) this.refuse(write)
  }

  /** The puts that are known to be there. */
  putsIn(row: string) {
    return [...this.of(row).writes.values()].filter(
      ({ kind, knownAt, goneAt }) => kind === 'put' && knownAt < Infinity && goneAt === Infinity,
    )
  }

  longestLog(row: string) {
    return this.of(row).longestLog
  }

  checkRow(key: string, row: Row | undefined, when: Interval) {
    this.checkLog(key, row, when)
    this.checkCounter(key, Number(row?.counter(COUNTER) ?? 0), when)
    const puts = (row?.cells ?? [])
      .filter(({ family }) => family === PUT_FAMILY)
      .map(({ qualifier }) => Number(Buffer.from(qualifier).toString()))
      .filter(Number.isInteger)
    this.checkMarks(key, 'put', puts, when)
  }

  checkAppend(write: Write, result: Row | undefined) {
    const ids = this.checkLog(write.row, result, { from: write.startedAt, to: this.now() })
    if (ids.at(-1) !== write.id)
      throw new Violation('wrong result', `${describe(write)} returned the log ${ids.join()}`)
  }

  /** For an append whose condition, that the log was `log`, held. */
  checkAppendAfter(write: Write, log: string) {
    this.acknowledge(write)
    this.checkOneLine(write.row, `${log}${write.id},`)
  }

  checkIncrement(write: Write, value: number) {
    const { incrementResults } = this.of(write.row)
    if (incrementResults.has(value))
      throw new Violation('lost or stale', `two increments of ${write.row} returned ${value}`)
    incrementResults.add(value)
    this.checkCounter(write.row, value, { from: write.startedAt, to: this.now() }, 1)
    this.acknowledge(write)
  }

  private checkLog(key: string, row: Row | undefined, when: Interval) {
    const log = row?.text(LOG) ?? ''
    const ids = log.split(',').slice(0, -1).map(Number)
    this.checkMarks(key, 'append', ids, when)
    this.checkOneLine(key, log)
    const length = Number(row?.counter(LOG_LENGTH) ?? 0)
    if (length !== ids.length)
      throw new Violation('torn', `${key} has the log ${log} and the length ${length}`)
    return ids
  }

  private checkOneLine(key: string, log: string) {
    const history = this.of(key)
    if (log.startsWith(history.longestLog)) history.longestLog = log
    if (!history.longestLog.startsWith(log))
      throw new Violation('forked', `${key} has had the logs ${log} and ${history.longestLog}`)
  }

  private checkMarks(key: string, kind: Write['kind'], ids: number[], { from, to }: Interval) {
    const { writes } = this.of(key)
    const seen = new Set<number>()
    for (const id of ids) {
      const write = writes.get(id)
      if (write?.kind !== kind || write.startedAt > to)
        throw new Violation('wrong result', `${key} shows ${kind} ${id}, which was yet to be made`)
      if (seen.has(id)) throw new Violation('doubled', describe(write))
      if (write.isRefused) throw refusedButApplied(write)
      if (write.goneAt < from)
        throw new Violation('lost or stale', `${describe(write)} is there after its delete`)
      seen.add(id)
      this.acknowledge(write)
    }
    for (const write of writes.values()) {
      if (write.kind !== kind || write.knownAt > from || seen.has(write.id)) continue
      if (write.doomedAt > to) throw new Violation('lost or stale', `${describe(write)} is missing`)
      write.goneAt = Math.min(write.goneAt, this.now())
    }
  }

  private checkCounter(key: string, value: number, { from, to }: Interval, ownShare = 0) {
    const { writes, counts } = this.of(key)
    const increments = [...writes.values()].filter(({ kind }) => kind === 'increment')
    const most = increments.filter((each) => !each.isRefused && each.startedAt < to).length
    const acknowledged = increments.filter(({ knownAt }) => knownAt < from).length
    const seen = counts.filter(({ at }) => at < from).map((count) => count.value)
    const least = Math.max(acknowledged, ...seen) + ownShare
    if (value < least || value > most) {
      const detail = `the counter of ${key} is ${value}, not from ${least} to ${most}`
      throw new Violation(value < least ? 'lost or stale' : 'doubled', detail)
    }
    if (value > (counts.at(-1)?.value ?? 0)) counts.push({ value, at: this.now() })
  }

  private of(row: string) {
    if (!this.rows.has(row)) this.rows.set(row, new RowHistory())
    return this.rows.get(row)!
  }
}

function describe({ kind, id, row }: Write) {
  return `${kind} ${id} in ${row}`
}

function refusedButApplied(write: Write) {
  return new Violation('refused but applied', describe(write))
}
