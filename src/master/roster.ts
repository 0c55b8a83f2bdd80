import { type ServerControlService, SOLE_SERVER } from '../rpc/services.js'

/** A region server that obeys this master. */
export interface Member {
  readonly id: string
  readonly address: string
  readonly control: ServerControlService
  /** The regions that it had open when this master took it on. */
  readonly inherited: readonly number[]
  readonly isDraining: boolean
  /** Calls a second, of late. */
  readonly load: number
}

/** The servers that a master has to work with. */
export interface Roster {
  /** Whether the one server runs in this process, so that a failure is the caller's to see. */
  readonly isSole: boolean
  /** Whether `update` would return something new. */
  readonly hasNews: boolean
  /** Fences the servers that are lost. Every server that may still answer is among those returned. */
  update(): Promise<readonly Member[]>
  /** How long a fenced server might still answer reads. */
  readonly leaseLeftMs: number
}

export function soleRoster(id: string, control: () => ServerControlService): Roster {
  let members: Member[] | undefined
  const traits = { id, address: SOLE_SERVER, inherited: [], isDraining: false, load: 0 }
  const update = async (): Promise<Member[]> => (members ??= [{ ...traits, control: control() }])
  return { isSole: true, hasNews: false, leaseLeftMs: 0, update }
}
