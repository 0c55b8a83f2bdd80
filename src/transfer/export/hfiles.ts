import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import type { FileSystem, WritableFile } from '../../fs/file-system.js'
import { HFileWriter } from '../../hfile/writer.js'
import type { Span } from '../../model/bytes.js'
import { Cell, familyName } from '../../model/cell.js'
import type { FamilyDescriptor, TableDescriptor } from '../../model/descriptors.js'
import { MIB } from '../../model/limits.js'
import { unknownFamily } from '../../model/table-options.js'
import { ByColumn } from './by-column.js'

const FILE_BYTES = 256 * MIB

/** One family's files, each begun when it has a cell to take. */
class FamilyFiles {
  writer: HFileWriter | undefined
  /** Of the cells in the open file. */
  bytes = 0
  private file: WritableFile | undefined

  constructor(
    private readonly fs: FileSystem,
    private readonly folder: string,
    private readonly family: FamilyDescriptor,
  ) {}

  async begin(): Promise<HFileWriter> {
    const path = join(this.folder, this.family.name, randomBytes(16).toString('hex'))
    this.file = await this.fs.create(path, 'table')
    return (this.writer = new HFileWriter(this.file, { ...this.family, createdAtMs: Date.now() }))
  }

  async finish(): Promise<void> {
    await this.writer?.finish({ maxSequenceId: 0, majorCompaction: false })
    await this.close()
  }

  async close(): Promise<void> {
    await this.file?.close()
    this.file = this.writer = undefined
    this.bytes = 0
  }
}

/**
 * Writes the layout of HBase's bulk load, `folder/<family>/<hex name>`, from rows or parts of rows
 * in order. A file ends with the first of them that takes its cells past `fileBytes`.
 */
export async function writeHFiles(
  fs: FileSystem,
  folder: string,
  table: TableDescriptor,
  batches: AsyncIterable<readonly Span[]>,
  fileBytes = FILE_BYTES,
): Promise<void> {
  const families = new Map(table.families.map((f) => [f.name, new FamilyFiles(fs, folder, f)]))
  const filesOf = new ByColumn((cell) => {
    const files = families.get(familyName(cell))
    if (!files) throw unknownFamily(table, familyName(cell))
    return files
  })
  const cell = new Cell()
  const full = new Set<FamilyFiles>()
  try {
    for await (const parts of batches) {
      for (const { slab, start, end } of parts) {
        for (let at = start; at < end;) {
          at = cell.pointAtTagged(slab, at)
          const files = filesOf.of(cell)
          const wait = (files.writer ?? (await files.begin())).add(cell)
          if (wait) await wait
          if ((files.bytes += at - cell.offset) >= fileBytes) full.add(files)
        }
        if (full.size === 0) continue
        for (const files of full) await files.finish()
        full.clear()
      }
    }
    for (const files of families.values()) await files.finish()
  } finally {
    await Promise.allSettled(Array.from(families.values(), (files) => files.close()))
  }
}
