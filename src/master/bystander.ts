import { Catalog } from '../catalog/catalog.js'
import type { Assignments, ClusterCoordinator } from '../coordination/coordinator.js'
import type { FileSystem } from '../fs/file-system.js'
import { toError, unavailable } from '../model/errors.js'
import type { MasterService, StoreStatus, TableLocation } from '../rpc/services.js'
import { locateIn, storeStatus } from './locations.js'

const waitingFor = (): string => 'an active master'

/**
 * What any process of a cluster can tell from the catalog and ZooKeeper, so that clients find their
 * regions while there is no master.
 */
export class Bystander implements Pick<MasterService, 'locate' | 'status'> {
  private catalog: Catalog | undefined

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly coordinator: ClusterCoordinator,
  ) {}

  async locate(table: string): Promise<TableLocation> {
    const entry = (await this.latestCatalog()).table(table)
    return locateIn(entry, await this.assignments(), waitingFor)
  }

  async status(): Promise<StoreStatus> {
    const assignments = await this.assignments()
    return storeStatus(
      await this.latestCatalog(),
      this.coordinator,
      { master: undefined, servers: [], dead: [] },
      (entry) => locateIn(entry, assignments, waitingFor),
    )
  }

  private assignments(): Promise<Assignments> {
    return this.coordinator.assignments().catch((error: unknown) => {
      throw unavailable(
        `There is no active master here, and no ZooKeeper: ${toError(error).message}`,
      )
    })
  }

  private async latestCatalog(): Promise<Catalog> {
    const known = this.catalog
    const catalog =
      known && (await known.isLatest()) ? known : await Catalog.read(this.fs, this.root)
    if (!catalog) throw unavailable(`${this.root} has no catalog`)
    return (this.catalog = catalog)
  }
}
