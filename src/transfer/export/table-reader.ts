import type { ScanOptions } from '../../client/options.js'
import { scanPlan } from '../../client/read-options.js'
import { fetchBatches } from '../../client/scan.js'
import { Table } from '../../client/table.js'
import type { Span } from '../../model/bytes.js'
import { counted, type OnProgress } from '../progress.js'

export type Selection = Pick<ScanOptions, 'startRow' | 'stopRow' | 'prefix' | 'columns' | 'signal'>

/** Packed cells with tags: a whole row or, past 1 MiB, some of it. */
export interface RowPart extends Span {
  readonly startsRow: boolean
}

/** Reads the visible cells that an export asks for, in bounded memory however wide a row is. */
export class TableReader {
  rowCount = 0
  private bytes = 0

  constructor(
    readonly table: Table,
    readonly selection: Selection,
    private readonly onProgress: OnProgress | undefined,
  ) {}

  async *batches(versions: 1 | 'all'): AsyncGenerator<RowPart[], void> {
    const plan = scanPlan({ ...this.selection, versions })
    const batches = fetchBatches(Table.routerOf(this.table), plan, 'tagged')
    for await (const { cells, rowEnds, rowCount } of batches) {
      this.rowCount += rowCount
      this.bytes += cells.end - cells.start
      this.onProgress?.({ bytes: this.bytes, note: counted(this.rowCount, 'row') })
      yield rowEnds.map((end, i) => ({
        slab: cells.slab,
        start: cells.start + (rowEnds[i - 1] ?? 0),
        end: cells.start + end,
        startsRow: i > 0 || rowCount === rowEnds.length,
      }))
    }
  }

  /** The newest cells without their values, and without tags. */
  async *keys(): AsyncGenerator<Span, void> {
    const plan = scanPlan({ ...this.selection, filter: 'KeyOnlyFilter()' })
    for await (const { cells } of fetchBatches(Table.routerOf(this.table), plan, 'cells')) {
      this.onProgress?.({ bytes: 0, note: 'finding the columns' })
      yield cells
    }
  }
}
