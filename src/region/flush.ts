import { mapConcurrently } from '../model/concurrency.js'
import type { NewFile, RegionState } from './region-state.js'
import type { RegionWriter } from './region-writer.js'
import type { Store } from './store.js'

const FAMILIES_AT_ONCE = 4

/**
 * Moves every family's MemStores to HFiles in one commit, so that a row's mutation is never split
 * between the files and the log. If it fails, the next one takes its MemStores too.
 *
 * One at a time for a region. `owner` is the server whose log takes the region's later writes.
 * `loaded` join the same commit, as the latest write. They are committed or discarded.
 */
export async function flushRegion(
  state: RegionState,
  writer: RegionWriter,
  owner: string | undefined,
  loaded: readonly NewFile[] = [],
): Promise<void> {
  const { host, descriptor } = state
  const flushedSequenceId = loaded.length > 0 ? writer.takeSequenceId() : writer.lastSequenceId
  const highestStamp = writer.stamper.highest
  writer.sealMemStores()

  const view = state.view.retain()
  const added: NewFile[] = []
  const writeStore = async ({ family, memstores }: Store): Promise<void> => {
    const sealed = memstores.slice(1).map((memstore) => memstore.cells)
    if (sealed.length === 0) return
    const nowMs = host.clock.now()
    const inputs = {
      memstores: sealed.map((memstore) => memstore.image()),
      files: [],
      inputBytes: sealed.reduce((sum, memstore) => sum + memstore.sizeBytes, 0),
      isComplete: false,
      nowMs,
    }
    const file = await state.writeFile(family, inputs, nowMs)
    if (file) added.push(file)
  }
  try {
    await writer.settled()
    await mapConcurrently(view.stores, FAMILIES_AT_ONCE, writeStore)
  } catch (error) {
    for (const file of [...added, ...loaded]) await state.discardFile(file.held)
    throw error
  } finally {
    view.release()
  }

  for (const { reference, held } of loaded) {
    added.push({ reference: { ...reference, sequenceId: flushedSequenceId }, held })
  }
  await state.commit(
    ({ files }) => ({
      files: [...files, ...added.map((file) => file.reference)],
      flushedSequenceId,
      highestStamp,
      calls: writer.calls.save(flushedSequenceId, host.clock.now()),
      owner,
    }),
    added,
    view.stores.flatMap((store) => store.memstores.slice(1)),
  )
  writer.sealedSinceMs = undefined
  host.wal.markFlushed(descriptor.id, flushedSequenceId)
}
