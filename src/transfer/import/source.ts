import { open } from 'node:fs/promises'
import { pipeline, type Readable } from 'node:stream'
import { createGunzip } from 'node:zlib'
import { show } from '../../model/check.js'
import { hasCode, invalid, toError } from '../../model/errors.js'
import { KIB } from '../../model/limits.js'

const CHUNK_BYTES = 256 * KIB

export interface Input {
  /** For messages, and its extension is a hint. */
  readonly name: string
  readonly stream: Readable
  readonly sizeBytes?: number | undefined
}

export async function openInput(path: string): Promise<Input> {
  const file = await open(path).catch((error: unknown) => {
    throw hasCode(error, 'ENOENT') ? invalid(`There is no file ${path}`) : error
  })
  const stat = await file.stat()
  if (stat.isDirectory()) {
    await file.close()
    throw invalid(`${path} is a folder, not a file`)
  }
  const stream = file.createReadStream({ highWaterMark: CHUNK_BYTES })
  return { name: path, stream, sizeBytes: stat.isFile() ? stat.size : undefined }
}

type Chunks = AsyncIterable<Buffer>

/** Cuts the bytes into chunks of one size, so that a file and a pipe are read alike. */
async function* evenly(pieces: Chunks): AsyncGenerator<Buffer, void> {
  let held: Buffer[] = []
  let heldBytes = 0
  for await (const piece of pieces) {
    held.push(piece)
    if ((heldBytes += piece.length) < CHUNK_BYTES) continue
    let rest = held.length === 1 ? piece : Buffer.concat(held)
    for (; rest.length >= CHUNK_BYTES; rest = rest.subarray(CHUNK_BYTES)) {
      yield rest.subarray(0, CHUNK_BYTES)
    }
    held = rest.length > 0 ? [rest] : []
    heldBytes = rest.length
  }
  if (heldBytes > 0) yield Buffer.concat(held)
}

/** The first chunk, and then all of them, that one included. */
async function peek(pieces: Chunks): Promise<[first: Buffer, all: Chunks]> {
  const chunks = evenly(pieces)
  const first = (await chunks.next()).value ?? Buffer.alloc(0)
  async function* all(): Chunks {
    yield first
    yield* chunks
  }
  return [first, all()]
}

function startsWith(bytes: Buffer, hex: string): boolean {
  return bytes.toString('hex', 0, hex.length / 2) === hex
}

async function* gunzipped(chunks: Chunks, name: string): Chunks {
  try {
    yield* pipeline(chunks, createGunzip({ chunkSize: CHUNK_BYTES }), () => {})
  } catch (error) {
    if (!hasCode(error, 'Z_BUF_ERROR') && !hasCode(error, 'Z_DATA_ERROR')) throw error
    throw invalid(`${name} is a gzip file that is damaged or cut short: ${toError(error).message}`)
  }
}

async function* recoded(chunks: Chunks, encoding: string, name: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true })
  try {
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }))
    yield Buffer.from(decoder.decode())
  } catch (error) {
    if (!hasCode(error, 'ERR_ENCODING_INVALID_ENCODED_DATA')) throw error
    throw invalid(`${name} has bytes that are not ${decoder.encoding}`)
  }
}

/** A byte order mark knows better than the caller. */
function encodingOf(head: Buffer, stated: string | undefined): string | undefined {
  if (startsWith(head, 'fffe')) return 'utf-16le'
  if (startsWith(head, 'feff')) return 'utf-16be'
  if (startsWith(head, 'efbbbf')) return 'utf-8'
  try {
    return stated && new TextDecoder(stated).encoding
  } catch {
    throw invalid(`There is no encoding ${show(stated)}. Try windows-1252, utf-16le or shift_jis.`)
  }
}

/** The start of an input, from which its layout is told. */
export interface Sample {
  readonly sample: Buffer
  readonly isSampleWhole: boolean
}

/** An input as UTF-8, which is still to be checked record by record. */
export interface Text extends Sample {
  readonly chunks: Chunks
}

export async function readText(
  { name, stream }: Input,
  statedEncoding: string | undefined,
  onBytes: (count: number) => void,
): Promise<Text> {
  async function* counting(): Chunks {
    for await (const piece of stream as Chunks) {
      onBytes(piece.length)
      yield piece
    }
  }
  let [sample, chunks] = await peek(counting())
  if (startsWith(sample, '1f8b')) [sample, chunks] = await peek(gunzipped(chunks, name))
  if (startsWith(sample, '504b0304') || startsWith(sample, 'd0cf11e0')) {
    throw invalid(`${name} is a workbook or a ZIP file. Save it as CSV, or unpack it.`)
  }
  const encoding = encodingOf(sample, statedEncoding) ?? 'utf-8'
  if (encoding !== 'utf-8') [sample, chunks] = await peek(recoded(chunks, encoding, name))
  else if (startsWith(sample, 'efbbbf')) [sample, chunks] = await peek(skipping(3, chunks))
  if (statedEncoding === undefined && sample.subarray(0, 4).includes(0)) {
    throw invalid(
      `${name} is not UTF-8 text. If it is UTF-16, pass --encoding utf-16le or utf-16be.`,
    )
  }
  return { sample, isSampleWhole: sample.length < CHUNK_BYTES, chunks }
}

async function* skipping(count: number, chunks: Chunks): Chunks {
  for await (const chunk of chunks) {
    yield chunk.subarray(count)
    count = 0
  }
}
