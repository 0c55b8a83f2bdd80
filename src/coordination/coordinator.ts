/**
 * Holds what can be rebuilt from storage: who leads, which servers live, and who serves each
 * region. Wiping it loses nothing.
 */
export interface Coordinator {
  /** Announces a live region server, until this coordinator closes. */
  registerServer(serverId: string): Promise<void>
  liveServers(): Promise<string[]>
  /** Records each region's server; undefined takes the region away. */
  assign(changes: ReadonlyMap<number, string | undefined>): Promise<void>
  /** The server of each assigned region, by region id. */
  assignments(): Promise<Map<number, string>>
  /** Gives up the lead, which lets another process open the store. */
  close(): Promise<void>
}
