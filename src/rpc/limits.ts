import { MAX_FILTER_DEPTH } from '../filter/limits.js'
import { KIB, MAX_MUTATION_BYTES, MIB } from '../model/limits.js'

export const DEFAULT_PORT = 7470
/** The WebSocket subprotocol, which carries the version of the wire format. */
export const PROTOCOL = 'windrow.1'
export const STORE_HEADER = 'x-windrow-store'

/** Few enough that both sides work at once, and enough to share the cost of a system call. */
export const MESSAGES_PER_FRAME = 16
/** A frame is sent as soon as it holds this much. */
export const FULL_FRAME_BYTES = 256 * KIB

/* What a server takes from a connection. A frame past a limit ends the connection. */
export const MAX_FRAME_BYTES = MAX_MUTATION_BYTES + 32 * MIB
/** About what a decoded value takes in memory. Sizes count it for each, beside their bytes. */
export const VALUE_BYTES = 128
export const MAX_FRAME_VALUES = MAX_FRAME_BYTES / VALUE_BYTES
export const MAX_FRAME_DEPTH = 2 * MAX_FILTER_DEPTH + 16
export const MAX_SCAN_BATCH_BYTES = 4 * MIB
export const MAX_CONNECTIONS = 4096
/** Past these, it reads nothing more from the connection until some of the work is done. */
export const MAX_CALLS_UNDER_WAY = 1024
export const MAX_READS_UNDER_WAY = 64
export const MAX_QUEUED_BYTES = 32 * MIB
/** Over all connections. Past this, only small calls start, one for each connection. */
export const MAX_TOTAL_WORK_BYTES = 256 * MIB
export const SMALL_CALL_BYTES = 16 * KIB
/** Calls not begun and answers not sent, over all connections. Past this, the one with most is dropped. */
export const MAX_TOTAL_BUFFERED_BYTES = 768 * MIB
/** A client that neither sends nor reads for this long is dropped. Idle ones answer pings. */
export const STALL_MS = 30_000
/** A server with work to do pings, so one that is silent for this long is frozen or cut off. */
export const SILENCE_MS = 4000
