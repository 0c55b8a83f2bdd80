import { EMPTY_SLAB, NO_BYTES, type Span, spanOf } from '../model/bytes.js'
import { CellWriter } from '../model/cell-writer.js'
import { readUint64, writeUint64 } from '../model/cell.js'
import { StateError, UnavailableError } from '../model/errors.js'
import { KIB } from '../model/limits.js'
import type { WalRecord } from '../wal/format.js'
import type { CallId, CallTag, MutationResult } from './read-spec.js'

const RETENTION_MS = 10 * 60_000
/** Allows for clocks that differ, and for the time that a retry spent on its way. */
const CLOCK_SLACK_MS = 60_000
const MAX_CALLERS = 65_536
const MAX_RESULT_BYTES = 64 * KIB
/** In place of a larger result. No packed cell is this short. */
const RESULT_NOT_KEPT = new Uint8Array(1)
const NOTHING: Span = { slab: EMPTY_SLAB, start: 0, end: 0 }

export const UNTAGGED = { callTag: NOTHING, callResult: NOTHING }

type SavedCall = readonly [
  caller: string,
  call: number,
  timeMs: number,
  applied: boolean,
  result: Uint8Array,
]

export interface SavedCalls {
  /** Calls made up to this time may be missing. */
  readonly forgottenUpToMs: number
  /** After a merge, a caller may be here twice. */
  readonly calls: readonly SavedCall[]
}

export const NO_CALLS: SavedCalls = { forgottenUpToMs: 0, calls: [] }

interface LastCall {
  call: number
  timeMs: number
  applied: boolean
  result: Uint8Array
  /** The region's last write by then. The call stands or falls with it. */
  sequenceId: number
}

const tags = new CellWriter()

function keptResult(cells: Span | undefined): Uint8Array {
  if (!cells || cells.end === cells.start) return NO_BYTES
  const length = cells.end - cells.start
  return length > MAX_RESULT_BYTES ? RESULT_NOT_KEPT : cells.slab.copyOf(cells.start, length)
}

/** A WAL record's tag is call(8) applied(1) caller. */
export function logFields(
  { caller, call }: CallId,
  { applied, cells }: MutationResult,
): typeof UNTAGGED {
  tags.reserve(9 + caller.length)
  const { view } = tags.slab
  writeUint64(view, tags.end, call)
  view.setUint8(tags.end + 8, Number(applied))
  tags.end += 9
  for (let i = 0; i < caller.length; i++) view.setUint8(tags.end++, caller.charCodeAt(i))
  const isKept = !cells || cells.end - cells.start <= MAX_RESULT_BYTES
  return { callTag: tags.take(), callResult: isKept ? (cells ?? NOTHING) : spanOf(RESULT_NOT_KEPT) }
}

/**
 * The last write that each remote caller made in a region, so that a retry is answered and not
 * applied again. A caller makes one call at a time, with rising numbers: nobody awaits an older one.
 */
export class CallLog {
  private readonly byCaller = new Map<string, LastCall>()
  private forgottenUpToMs: number

  constructor({ forgottenUpToMs, calls }: SavedCalls) {
    this.forgottenUpToMs = forgottenUpToMs
    for (const [caller, call, timeMs, applied, result] of calls) {
      if (this.find({ caller, call })) continue
      this.byCaller.set(caller, { call, timeMs, applied, result, sequenceId: 0 })
    }
  }

  /** What came of the call, if it has been here before. */
  outcomeOf(tag: CallTag, nowMs: number): MutationResult | undefined {
    let last = this.find(tag)
    for (const whole of tag.partOf) last ??= this.find(whole)
    if (!last) {
      if (tag.ageMs === 0 || nowMs - tag.ageMs - CLOCK_SLACK_MS > this.forgottenUpToMs)
        return undefined
      throw new UnavailableError('OUTCOME_UNKNOWN', 'The write is too old to check for a repeat')
    }
    const { applied, result } = last
    if (result.length === RESULT_NOT_KEPT.length) {
      const message = 'The write was applied once, but its reply was lost and was too large to keep'
      throw new StateError('RESULT_LOST', message)
    }
    return { applied, cells: result.length > 0 ? spanOf(result) : undefined }
  }

  add(
    { caller, call }: CallId,
    { applied, cells }: MutationResult,
    sequenceId: number,
    timeMs: number,
  ): void {
    this.byCaller.set(caller, { call, timeMs, applied, result: keptResult(cells), sequenceId })
    if (this.byCaller.size <= MAX_CALLERS) return
    const times = Float64Array.from(this.byCaller.values(), (last) => last.timeMs).sort()
    this.forgetUpTo(times[MAX_CALLERS / 2]!)
  }

  replay({ callTag: { slab, start, end }, callResult, wallTimeMs }: WalRecord): void {
    if (end - start < 9) return
    const caller = slab.bytes.toString('latin1', start + 9, end)
    const id = { caller, call: readUint64(slab.view, start) }
    const applied = slab.view.getUint8(start + 8) !== 0
    if (!this.find(id)) this.add(id, { applied, cells: callResult }, 0, wallTimeMs)
  }

  revokeAfter(sequenceId: number): void {
    for (const [caller, last] of this.byCaller) this.byCaller.set(caller, asOf(sequenceId, last))
  }

  /** As things stood at that write, which is settled. */
  save(sequenceId: number, nowMs: number): SavedCalls {
    this.forgetUpTo(nowMs - RETENTION_MS)
    const calls = Array.from(this.byCaller, ([caller, last]): SavedCall => {
      const { call, timeMs, applied, result } = asOf(sequenceId, last)
      return [caller, call, timeMs, applied, result]
    })
    return { forgottenUpToMs: this.forgottenUpToMs, calls }
  }

  private find({ caller, call }: CallId): LastCall | undefined {
    const last = this.byCaller.get(caller)
    return last && last.call >= call ? last : undefined
  }

  private forgetUpTo(cutoffMs: number): void {
    for (const [caller, { timeMs }] of this.byCaller) {
      if (timeMs > cutoffMs) continue
      this.byCaller.delete(caller)
      this.forgottenUpToMs = Math.max(this.forgottenUpToMs, timeMs)
    }
  }
}

/** A later call is left out, but it still shows that its caller had finished with all before it. */
function asOf(sequenceId: number, last: LastCall): LastCall {
  if (last.sequenceId <= sequenceId) return last
  return { ...last, call: last.call - 1, result: NO_BYTES, sequenceId: 0 }
}
