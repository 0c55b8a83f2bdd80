import { MAX_FRAME_DEPTH, MAX_FRAME_VALUES } from './limits.js'

/* MessagePack's type bytes from 0xc4 on, by what follows them. */
const LENGTH_WIDTHS: Record<number, number> = {
  0xc4: 1,
  0xc5: 2,
  0xc6: 4,
  0xd9: 1,
  0xda: 2,
  0xdb: 4,
}
const NUMBER_WIDTHS: Record<number, number> = {
  0xca: 4,
  0xcb: 8,
  0xcc: 1,
  0xcd: 2,
  0xce: 4,
  0xcf: 8,
  0xd0: 1,
  0xd1: 2,
  0xd2: 4,
  0xd3: 8,
}
const [NIL, FALSE, TRUE, FIXEXT_1, ARRAY_16, MAP_16, MAP_32] = [
  0xc0, 0xc2, 0xc3, 0xd4, 0xdc, 0xde, 0xdf,
]

function readUint(frame: Buffer, at: number, width: number): number {
  if (at + width > frame.length) throw new Error('it is cut short')
  return width === 1 ? frame[at]! : frame.readUIntBE(at, width)
}

/**
 * Throws unless the frame is one plain MessagePack value within the limits. The decoder would
 * allocate whatever a length claims, and its extensions build classes and compile code.
 * Returns how many values it has.
 */
export function checkFrame(frame: Buffer): number {
  /** For each open array or map, how many values the one around it still needs. */
  const enclosing: number[] = []
  let needed = 1
  let values = 1
  let at = 0
  while (needed > 0) {
    const type = readUint(frame, at++, 1)
    let items = 0
    if (type < 0x80 || type >= 0xe0 || type === NIL || type === FALSE || type === TRUE) {
      // The type byte is the whole value.
    } else if (type < 0xa0) {
      items = (type & 0x0f) * (type < 0x90 ? 2 : 1)
    } else if (type < 0xc0) {
      at += type & 0x1f
    } else if (type >= ARRAY_16 && type <= MAP_32) {
      const width = type % 2 === 0 ? 2 : 4
      items = readUint(frame, at, width) * (type >= MAP_16 ? 2 : 1)
      at += width
    } else if (type === FIXEXT_1 && readUint(frame, at, 2) === 0) {
      // How msgpackr writes undefined.
      at += 2
    } else if (NUMBER_WIDTHS[type]) {
      at += NUMBER_WIDTHS[type]
    } else if (LENGTH_WIDTHS[type]) {
      at += LENGTH_WIDTHS[type] + readUint(frame, at, LENGTH_WIDTHS[type])
    } else {
      throw new Error('it uses a MessagePack extension')
    }
    needed--
    if (items > 0) {
      if ((values += items) > MAX_FRAME_VALUES)
        throw new Error(`it has over ${MAX_FRAME_VALUES} values`)
      if (enclosing.push(needed) > MAX_FRAME_DEPTH)
        throw new Error(`it is nested over ${MAX_FRAME_DEPTH} deep`)
      needed = items
    }
    while (needed === 0 && enclosing.length > 0) needed = enclosing.pop()!
  }
  if (at !== frame.length) throw new Error('its length is wrong')
  return values
}
