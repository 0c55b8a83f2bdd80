/** A way to call one process. It connects, and connects again, as needed. */
export interface Channel {
  /**
   * Fails with `UNAVAILABLE` if the call was never sent, and with `OUTCOME_UNKNOWN` if its answer
   * did not come. Neither is tried again here. `timeoutMs` is for calls that should be quick.
   */
  call(method: string, args: unknown[], timeoutMs?: number): Promise<unknown>
  /** Fails the calls under way, and all later ones. */
  close(): void
}

/** With a `storeId`, a process of any other store counts as refusing the connection. */
export type Dial = (url: string, storeId: string | undefined) => Channel
