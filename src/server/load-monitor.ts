import type { Slab } from '../model/bytes.js'
import type { Region } from '../region/region.js'

/** A prime, so that it does not fall into step with a caller's loop. */
const SAMPLE_EVERY = 31
const MAX_SAMPLES = 256
const TICKS_PER_WINDOW = 3

/**
 * Finds, in a busy region, a row with about half of the calls on each side. The row must halve them
 * in the next window too: splitting cannot help one hot row, or keys that only ever increase.
 */
export class LoadMonitor {
  private windows = new Map<Region, { samples: number; rows: Uint8Array[] }>()
  private middleRows = new Map<Region, Uint8Array>()
  private calls = 0
  private ticks = 0

  constructor(
    private readonly busyCallsPerTick: number,
    private readonly onOverloaded: (regionId: number, row: Uint8Array) => void,
  ) {}

  note(region: Region, slab: Slab, rowOffset: number, rowLength: number): void {
    if (++this.calls % SAMPLE_EVERY !== 0) return
    let window = this.windows.get(region)
    if (!window) this.windows.set(region, (window = { samples: 0, rows: [] }))
    window.rows[window.samples++ % MAX_SAMPLES] = slab.copyOf(rowOffset, rowLength)
  }

  tick(): void {
    if (++this.ticks % TICKS_PER_WINDOW !== 0) return
    const { windows, middleRows } = this
    this.windows = new Map()
    this.middleRows = new Map()
    for (const [region, { samples, rows }] of windows) {
      if (samples * SAMPLE_EVERY < this.busyCallsPerTick * TICKS_PER_WINDOW) continue
      rows.sort((a, b) => Buffer.compare(a, b))
      this.middleRows.set(region, rows[rows.length >> 1]!)
      const middle = middleRows.get(region)
      if (!middle) continue
      const shareBelow = rows.filter((row) => Buffer.compare(row, middle) < 0).length / rows.length
      if (Math.abs(shareBelow - 0.5) <= 0.25) this.onOverloaded(region.id, middle)
    }
  }
}
