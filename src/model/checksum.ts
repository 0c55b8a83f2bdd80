import { crc32 as nativeCrc32 } from '@node-rs/crc32'
import scriptCrc32 from 'crc-32'

/** Below this a native call costs more than the whole sum does in JavaScript. */
const NATIVE_FROM_BYTES = 256

/** CRC-32 as an unsigned integer. `seed` continues an earlier sum. */
export function crc32(bytes: Uint8Array, seed = 0): number {
  return bytes.length < NATIVE_FROM_BYTES
    ? scriptCrc32.buf(bytes, seed) >>> 0
    : nativeCrc32(bytes, seed)
}
