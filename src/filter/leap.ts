import { NO_BYTES } from '../model/bytes.js'
import { Verdict } from './filter-run.js'

/** A seek leads at least to the next column, and at most to the end of the family. */
const REACH: Readonly<Record<Verdict, number>> = {
  [Verdict.Include]: 0,
  [Verdict.IncludeAndNextColumn]: 0,
  [Verdict.Skip]: 1,
  [Verdict.NextColumn]: 2,
  [Verdict.SeekColumn]: 3,
  [Verdict.NextFamily]: 4,
}

/** How far to go from a cell: the shortest or the longest of several verdicts. */
export class Leap {
  verdict: Verdict = Verdict.Skip
  qualifier: Uint8Array = NO_BYTES

  set(verdict: Verdict, qualifier: Uint8Array): void {
    this.verdict = verdict
    this.qualifier = qualifier
  }

  shortenTo(verdict: Verdict, qualifier: Uint8Array): void {
    if (this.compare(verdict, qualifier) > 0) this.set(verdict, qualifier)
  }

  lengthenTo(verdict: Verdict, qualifier: Uint8Array): void {
    if (this.compare(verdict, qualifier) < 0) this.set(verdict, qualifier)
  }

  private compare(verdict: Verdict, qualifier: Uint8Array): number {
    if (verdict !== this.verdict) return REACH[this.verdict] - REACH[verdict]
    return verdict === Verdict.SeekColumn ? Buffer.compare(this.qualifier, qualifier) : 0
  }
}
