import { SingleBar } from 'cli-progress'

/** How far a transfer has come. */
export interface Progress {
  readonly bytes: number
  /** Unknown for a pipe or a scan. */
  readonly totalBytes?: number | undefined
  /** What those bytes held, such as `counted(12, 'file')`. */
  readonly note?: string | undefined
}

export type OnProgress = (progress: Progress) => void

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB']

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1)
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`
}

/** `1 file`, `12,000 files`. */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}

/** One line that is redrawn on a terminal. Any other stream gets only what is passed to `print`. */
export class ProgressBar {
  private readonly bar: SingleBar
  private readonly startMs = performance.now()

  constructor(private readonly stream: NodeJS.WritableStream) {
    this.bar = new SingleBar({
      stream,
      format: '{text}',
      clearOnComplete: true,
      // Its default turns the terminal's wrapping off, which a killed process would leave off.
      linewrap: true,
      gracefulExit: false,
    })
  }

  readonly update: OnProgress = ({ bytes, totalBytes, note }) => {
    const rate = bytes / ((performance.now() - this.startMs) / 1000)
    const parts = [formatBytes(bytes), `${formatBytes(rate)}/s`]
    if (totalBytes) {
      const share = Math.min(bytes / totalBytes, 1)
      const bar = '█'.repeat(Math.round(20 * share)).padEnd(20, '░')
      parts[0] = `${bar} ${Math.floor(100 * share)}%`
      if (bytes > 0) parts.push(`${Math.ceil((totalBytes * (1 - share)) / rate)} s left`)
    }
    const text = [...parts, ...(note ? [note] : [])].join(' | ')
    if (this.bar.isActive) this.bar.update(bytes, { text })
    else this.bar.start(Infinity, bytes, { text })
  }

  /** Writes a line above the bar, which the next update draws again. */
  print(line: string): void {
    this.stop()
    this.stream.write(`${line}\n`)
  }

  /** Wipes the bar. */
  stop(): void {
    this.bar.stop()
  }
}
