import type { Catalog, TableEntry } from '../catalog/catalog.js'
import type { FileSystem } from '../fs/file-system.js'
import { printable } from '../model/bytes.js'
import { checkBoolean, show } from '../model/check.js'
import { mapConcurrently } from '../model/concurrency.js'
import type { RegionDescriptor, TableDescriptor } from '../model/descriptors.js'
import { invalid, StateError } from '../model/errors.js'
import { ALL_ROWS, containsRow, cutRange, type KeyRange } from '../model/key-range.js'
import { checkTableName, namespaceOf, SYSTEM_NAMESPACE } from '../model/names.js'
import {
  alteredTable,
  checkSplits,
  newTable,
  type TableChanges,
  type TableOptions,
} from '../model/table-options.js'
import type { RegionPlan } from '../region/image.js'
import { createRegion, joinContents, NO_CONTENTS } from '../region/manifest.js'
import type { Assigner } from './assigner.js'
import { namespaceNamed } from './namespace-operations.js'
import type { Sweeper } from './sweeper.js'

const REGIONS_AT_ONCE = 16

function emptyRegions(ranges: readonly KeyRange[]): RegionPlan[] {
  return ranges.map(({ startRow, endRow }) => ({ startRow, endRow, contents: NO_CONTENTS }))
}

function checkEnabled({ table }: TableEntry): void {
  if (!table.enabled) throw new StateError('TABLE_DISABLED', `Table ${table.name} is disabled`)
}

/** Changes to tables and their regions. Each prepares what it needs, and commits in one catalog edit. */
export class TableOperations {
  private readonly newId = (): number => this.catalog.newId()

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly catalog: Catalog,
    private readonly assigner: Assigner,
    private readonly sweeper: Sweeper,
  ) {}

  /** Returns the name as the catalog spells it. */
  checkNameIsFree(name: string, namespaces = this.catalog.contents.namespaces): string {
    const canonical = checkTableName(name)
    const namespace = namespaceNamed(namespaces, namespaceOf(canonical))
    if (namespace.name === SYSTEM_NAMESPACE)
      throw invalid(`The namespace ${SYSTEM_NAMESPACE} is reserved`)
    if (this.catalog.findTable(canonical))
      throw new StateError('TABLE_EXISTS', `Table already exists: ${canonical}`)
    return canonical
  }

  async create(name: string, options: TableOptions): Promise<void> {
    const table = newTable(this.checkNameIsFree(name), options, this.newId)
    await this.install(table, [], emptyRegions(cutRange(ALL_ROWS, checkSplits(options.splits))))
  }

  async alter(name: string, changes: TableChanges): Promise<void> {
    const { table, regions } = this.catalog.table(name)
    await this.catalog.putTable({ table: alteredTable(table, changes, this.newId), regions })
  }

  async setEnabled(name: string, enabled: boolean): Promise<void> {
    const { table, regions } = this.catalog.table(name)
    await this.catalog.putTable({
      table: { ...table, enabled: checkBoolean('enabled', enabled) },
      regions,
    })
  }

  async truncate(name: string, keepSplits: boolean): Promise<void> {
    const { table, regions } = this.catalog.table(name)
    await this.install(
      { ...table, id: this.newId(), enabled: true },
      [],
      emptyRegions(keepSplits ? regions : [ALL_ROWS]),
    )
  }

  async drop(name: string): Promise<void> {
    await this.catalog.removeTable(this.catalog.table(name).table.name)
  }

  /** Returns the daughters, which stay on the parent's server; none if there was nowhere to split. */
  async split(regionId: number, requested: Uint8Array | undefined): Promise<number[]> {
    const entry = this.catalog.tableOf(regionId)
    checkEnabled(entry)
    const parent = entry.regions.find(({ id }) => id === regionId)!
    const server = this.assigner.serverOf(regionId)
    const row = requested ?? (await server.middleRow(regionId))
    if (!row || Buffer.compare(row, parent.startRow) === 0) return []
    if (!containsRow(parent, row))
      throw invalid(`The split key '${printable(row)}' is not in region ${regionId}`)

    const ranges = cutRange(parent, [row])
    await this.assigner.freeze(regionId)
    const parts = await server.captureRegion(regionId, ranges)
    const others = entry.regions.filter((region) => region !== parent)
    const daughters = await this.install(
      entry.table,
      others,
      ranges.map((range, i) => ({ ...range, contents: parts[i]! })),
    )
    for (const id of daughters) this.assigner.prefer(id, this.assigner.memberOf(regionId)!)
    return daughters
  }

  async merge(name: string, regionIds: readonly number[]): Promise<void> {
    const entry = this.catalog.table(name)
    checkEnabled(entry)
    const unknown = regionIds.findIndex((id) => !entry.regions.some((region) => region.id === id))
    if (unknown >= 0) throw invalid(`Table ${name} has no region ${show(regionIds[unknown])}`)
    const parents = entry.regions.filter(({ id }) => regionIds.includes(id))
    if (parents.length < 2) throw invalid('A merge needs at least two different regions')
    if (
      parents.some(
        (region, i) => i > 0 && Buffer.compare(parents[i - 1]!.endRow, region.startRow) !== 0,
      )
    ) {
      throw invalid(`Regions ${regionIds.join(', ')} are not adjacent`)
    }

    const parts = await mapConcurrently(parents, REGIONS_AT_ONCE, async (parent) => {
      await this.assigner.freeze(parent.id)
      return this.assigner.serverOf(parent.id).captureRegion(parent.id, [parent])
    })
    const merged = {
      startRow: parents[0]!.startRow,
      endRow: parents.at(-1)!.endRow,
      contents: joinContents(parts.flat()),
    }
    const [id] = await this.install(
      entry.table,
      entry.regions.filter((region) => !parents.includes(region)),
      [merged],
    )
    this.assigner.prefer(id!, this.assigner.memberOf(parents[0]!.id)!)
  }

  /** Makes the planned regions, puts the table in the catalog with them and those kept, and returns their ids. */
  async install(
    table: TableDescriptor,
    kept: readonly RegionDescriptor[],
    plans: readonly RegionPlan[],
  ): Promise<number[]> {
    try {
      const added = await this.layOut(table, plans)
      const regions = [...kept, ...added].sort((a, b) => Buffer.compare(a.startRow, b.startRow))
      await this.catalog.putTable({ table, regions })
      return added.map(({ id }) => id)
    } catch (error) {
      this.sweeper.suspect()
      throw error
    }
  }

  /** Makes regions on storage. They are garbage unless the caller puts them in the catalog in this turn. */
  async layOut(table: TableDescriptor, plans: readonly RegionPlan[]): Promise<RegionDescriptor[]> {
    const added = plans.map(({ startRow, endRow, contents }) => ({
      region: { id: this.newId(), startRow, endRow },
      contents,
    }))
    await this.catalog.commit({})
    return mapConcurrently(added, REGIONS_AT_ONCE, async ({ region, contents }) => {
      await createRegion(this.fs, this.root, table, region, contents)
      return region
    })
  }
}
