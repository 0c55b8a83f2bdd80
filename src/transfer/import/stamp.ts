import { createHash } from 'node:crypto'
import type { Database } from '../../client/database.js'
import type { TableDescriptor } from '../../model/descriptors.js'
import { hasCode } from '../../model/errors.js'
import type { AttributeChanges } from '../../model/table-options.js'

/*
 * All cells of an import get one timestamp. Until it has ended, the table keeps that in an
 * attribute named for the start of the input. A second run takes it from there, and so rewrites the
 * versions of the first, where new ones would push older history out.
 */

const PREFIX = 'windrow.import.'
/** Later than this, the same input is a new import, which must not lie behind what was put since. */
const RESUMABLE_MS = 24 * 3_600_000

export interface Stamp {
  readonly timestamp: bigint
  /** For when all is stored. */
  release(): Promise<void>
}

export function fixedStamp(timestamp: bigint): Stamp {
  return { timestamp, release: async () => {} }
}

export async function takeStamp(
  db: Database,
  table: TableDescriptor,
  families: readonly string[],
  sample: Buffer,
  onNote: (note: string) => void,
): Promise<Stamp> {
  const now = Date.now()
  const written = table.families.filter(
    ({ name }) => families.length === 0 || families.includes(name),
  )
  if (written.every(({ versions }) => versions === 1)) return fixedStamp(BigInt(now))

  // A truncated or cloned table keeps the attributes, but has another id.
  const name =
    PREFIX + createHash('sha256').update(`${table.id} `).update(sample).digest('hex').slice(0, 16)
  const set = (attributes: AttributeChanges): Promise<void> =>
    db.alterTable(table.name, { attributes })
  const release = (): Promise<void> => set({ [name]: null }).catch(unlessForbidden)
  const begunMs = Number(table.attributes[name])
  // Cells expire by their timestamps, and must not arrive with much of their life gone.
  const maxAgeMs = Math.min(RESUMABLE_MS, ...written.map(({ ttlSeconds }) => 500 * ttlSeconds))
  if (now - begunMs < maxAgeMs && Number.isSafeInteger(begunMs)) {
    onNote(
      `Repeating the import that began at ${new Date(begunMs).toISOString()}, with its timestamp.`,
    )
    return { timestamp: BigInt(begunMs), release }
  }

  const stale = Object.entries(table.attributes)
    .filter(([key, value]) => key.startsWith(PREFIX) && now - Number(value) > RESUMABLE_MS)
    .map(([key]) => [key, null] as const)
  try {
    await set({ ...Object.fromEntries(stale), [name]: String(now) })
    return { timestamp: BigInt(now), release }
  } catch (error) {
    unlessForbidden(error)
    onNote(
      `If this import is interrupted, repeat it with --timestamp ${now} to add no second versions.`,
    )
    return fixedStamp(BigInt(now))
  }
}

/** A token that may write need not have the right to alter. */
function unlessForbidden(error: unknown): void {
  if (!hasCode(error, 'FORBIDDEN')) throw error
}
