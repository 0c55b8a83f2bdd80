/** The address of each open region's server, by region id. */
export type Assignments = ReadonlyMap<number, string>

/**
 * Holds what can be rebuilt from storage: who leads, which servers live, and who serves each
 * region. Wiping it loses nothing.
 */
export interface Coordinator {
  /** The URLs of the masters that stand for election, if there is one. */
  readonly candidates?: readonly string[]
  /** Replaces all assignments. Only the leader calls it. */
  publish(assignments: Assignments): Promise<void>
  assignments(): Promise<Assignments>
  /** Gives up the lead, and withdraws what was announced. */
  close(): Promise<void>
}

/**
 * The coordinator of many processes. What it says may be stale: it decides who tries, and storage
 * decides who succeeds. While it is out of reach it goes on saying what it last knew.
 *
 * What is announced, contested or published is kept up in the background, through lost sessions and
 * wiped data. So `publish` resolves at once, and `assignments` fails at once if it cannot know.
 */
export interface ClusterCoordinator extends Coordinator {
  /** Says that this process is the region server with that id, in place of any that it was. */
  announce(serverId: string): void
  /** Stands for election as master. */
  campaign(url: string): void
  readonly liveServers: ReadonlySet<string>
  /** The URL of the elected master. */
  readonly leader: string | undefined
  /** Whether that is this process, and not one that had its URL before. */
  readonly isLeader: boolean
  /** Called after any of those three has changed. */
  onChange: (() => void) | undefined
}
