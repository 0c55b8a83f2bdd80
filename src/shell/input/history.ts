import { appendFileSync, chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { safeText } from '../output/escape.js'

export const HISTORY_LINES = 1000
/** Commands hold users' data. */
const OWNER_ONLY = 0o600

/** The lines typed in earlier runs. A home folder that cannot be written only costs the history. */
export class History {
  constructor(private readonly path: string) {}

  /** Newest first, as readline wants them. */
  load(): string[] {
    try {
      const lines = readFileSync(this.path, 'utf8').split('\n').filter(Boolean)
      const kept = lines.slice(-HISTORY_LINES)
      if (lines.length > 0) chmodSync(this.path, OWNER_ONLY)
      if (lines.length > 2 * HISTORY_LINES) writeFileSync(this.path, `${kept.join('\n')}\n`)
      return kept.map(safeText).reverse()
    } catch {
      return []
    }
  }

  add(line: string): void {
    try {
      if (line.trim() !== '') appendFileSync(this.path, `${line}\n`, { mode: OWNER_ONLY })
    } catch {
      // See above.
    }
  }
}
