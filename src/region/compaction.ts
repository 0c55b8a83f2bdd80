import type { FileReference } from './manifest.js'
import type { RegionState } from './region-state.js'
import type { RegionWriter } from './region-writer.js'
import type { Store } from './store.js'

/**
 * Replaces adjacent files of a store in the current view with one. If they are all its files, it
 * also drops delete markers and expired cells. One at a time for a region.
 */
export async function compactFiles(
  state: RegionState,
  writer: RegionWriter,
  store: Store,
  files: readonly FileReference[],
  signal: AbortSignal,
): Promise<void> {
  const isComplete = files.length === store.files.length
  const wallMs = state.host.clock.now()
  // A cell that expired after a write which is not among the inputs may have pushed that write out.
  const nowMs = Math.min(wallMs, writer.unflushedSinceMs ?? wallMs)
  const inputs = {
    memstores: [],
    files,
    inputBytes: files.reduce((sum, file) => sum + file.sizeBytes, 0),
    isComplete,
    nowMs,
  }
  const agedFromMs = isComplete ? wallMs : Math.min(...files.map((file) => file.agedFromMs))
  // The view's hold on the inputs ends if their family is dropped meanwhile.
  const holds = files.map((file) => state.host.files.hold(file.path))
  try {
    const output = await state.writeFile(store.family, inputs, agedFromMs, signal)
    const replace = (file: FileReference): FileReference[] => {
      if (file === files[0] && output) return [output.reference]
      return files.includes(file) ? [] : [file]
    }
    await state.commit(
      (manifest) => ({ ...manifest, files: manifest.files.flatMap(replace) }),
      output ? [output] : [],
    )
  } finally {
    for (const hold of holds) hold.release()
  }
}
