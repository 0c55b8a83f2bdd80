import { posix } from 'node:path'
import { StateError } from '../model/errors.js'
import type { KeyValueStore } from './key-value-store.js'

const heldPaths = new WeakMap<object, Set<string>>()

/** For storage that no other process can reach, where only a second open here must be kept out. */
export function openMemoryStore(storage: object, path: string): KeyValueStore {
  const held = heldPaths.get(storage) ?? new Set()
  heldPaths.set(storage, held)
  const name = posix.resolve('/', path)
  if (held.has(name)) {
    throw new StateError('LOCKED', `The store at ${path} is already open in this process`)
  }
  held.add(name)
  const values = new Map<string, string>()
  return {
    async write(changes) {
      for (const [key, value] of changes) {
        if (value === undefined) values.delete(key)
        else values.set(key, value)
      }
    },
    async entries(prefix) {
      return [...values].filter(([key]) => key.startsWith(prefix))
    },
    async close() {
      held.delete(name)
    },
  }
}
