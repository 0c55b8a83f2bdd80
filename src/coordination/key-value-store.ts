/** A value of undefined deletes the key. */
export type Change = readonly [key: string, value: string | undefined]

/** What the embedded coordinator keeps its state in. It starts empty, and has one holder. */
export interface KeyValueStore {
  /** Applies all the changes or none. */
  write(changes: readonly Change[]): Promise<void>
  /** Every entry whose key starts with `prefix`. */
  entries(prefix: string): Promise<[key: string, value: string][]>
  close(): Promise<void>
}
