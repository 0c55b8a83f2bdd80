import { Catalog } from '../catalog/catalog.js'
import { Members } from '../catalog/members.js'
import { SnapshotFiles } from '../catalog/snapshot-files.js'
import type { FileSystem } from '../fs/file-system.js'
import { readOnly } from '../fs/read-only.js'
import { checkHFile } from '../hfile/check.js'
import type { TableDescriptor } from '../model/descriptors.js'
import { yieldToEventLoop } from '../model/environment.js'
import { StateError, toError } from '../model/errors.js'
import { containsRange, coverAllRows } from '../model/key-range.js'
import { filesOf, type RegionPlan, type TableImage } from '../region/image.js'
import { regionDirectory, walDirectory } from '../region/layout.js'
import { filesInUse, NO_CONTENTS, openManifest, type RegionContents } from '../region/manifest.js'
import type { Verdict } from '../rpc/services.js'
import { Tokens } from '../rpc/tokens.js'
import { replayLog } from '../wal/replay.js'
import { Folders } from './folders.js'

const MAX_PASSES = 8

export type OnVerified = (sofar: { fileCount: number; bytes: number }) => void

/** Gathers problems, and remembers the HFiles that it has found sound. */
export class Verification {
  problems = new Set<string>()
  private readonly sound = new Set<string>()
  private bytes = 0

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
    private readonly onVerified: OnVerified | undefined,
  ) {}

  get verdict(): Verdict {
    return { fileCount: this.sound.size, bytes: this.bytes, problems: [...this.problems] }
  }

  /** Undefined if it fails. */
  attempt<T>(check: Promise<T>): Promise<T | undefined> {
    return check.catch((error: unknown) => void this.problems.add(toError(error).message))
  }

  checkBounds(owner: string, { regions }: TableImage): void {
    if (!coverAllRows(regions)) this.problems.add(`The regions of ${owner} leave a gap or overlap`)
    for (const region of regions) {
      for (const file of region.contents.files) {
        if (containsRange(region, file)) continue
        this.problems.add(`A region of ${owner} takes rows from ${file.path} that lie outside it`)
      }
    }
  }

  async checkFiles(images: readonly TableImage[]): Promise<void> {
    for (const path of filesOf(images)) {
      if (this.sound.has(path)) continue
      const bytes = await this.attempt(checkHFile(this.fs, `${this.root}/${path}`))
      if (bytes === undefined) continue
      this.sound.add(path)
      this.bytes += bytes
      this.onVerified?.({ fileCount: this.sound.size, bytes: this.bytes })
    }
  }
}

/** By the server whose log they may need: regions, and how far their HFiles reach. */
type Owners = Map<string, Map<number, number>>

/**
 * Checks all that a store has, and changes nothing. It takes no lock, so the store may be running and
 * replacing files: only a problem that two passes in a row meet counts.
 */
export async function verifyStore(
  storage: FileSystem,
  root: string,
  onVerified?: OnVerified,
): Promise<Verdict> {
  const fs = readOnly(storage)
  const verification = new Verification(fs, root, onVerified)
  for (let pass = 1; ; pass++) {
    const earlier = verification.problems
    verification.problems = new Set()
    await checkStore(fs, root, verification)
    const { problems } = verification.verdict
    const lasting = problems.filter((problem) => earlier.has(problem))
    if (lasting.length === problems.length || pass === MAX_PASSES) {
      return { ...verification.verdict, problems: lasting }
    }
  }
}

async function checkStore(fs: FileSystem, root: string, verification: Verification): Promise<void> {
  const catalog = await verification.attempt(Catalog.read(fs, root))
  if (!catalog) {
    if (verification.problems.size > 0) return
    throw new StateError('NOT_A_STORE', `${root} is not a Windrow store: it has no catalog`)
  }
  const damage = await new Folders(fs, root).findNewerThan(catalog)
  if (damage) verification.problems.add(damage.message)
  const images: TableImage[] = []
  const owners: Owners = new Map()
  for (const { table, regions } of catalog.contents.tables) {
    const plans: RegionPlan[] = []
    for (const region of regions) {
      const contents = await verification.attempt(readManifest(fs, root, table, region.id, owners))
      plans.push({ ...region, contents: contents ?? NO_CONTENTS })
    }
    images.push({ table, regions: plans })
    verification.checkBounds(`table ${table.name}`, images.at(-1)!)
  }
  for (const [owner, flushed] of owners) {
    await verification.attempt(readLog(fs, `${root}/${walDirectory(owner)}`, flushed))
  }
  const snapshotFiles = new SnapshotFiles(fs, root)
  for (const { id, name } of catalog.contents.snapshots) {
    const image = await verification.attempt(snapshotFiles.get(id))
    if (!image) continue
    images.push(image)
    verification.checkBounds(`snapshot ${name}`, image)
  }
  await verification.attempt(new Tokens(fs, root).list())
  const members = new Members(fs, root)
  for (const id of await members.ids()) await verification.attempt(members.urlOf(id))
  await verification.checkFiles(images)
}

async function readManifest(
  fs: FileSystem,
  root: string,
  table: TableDescriptor,
  regionId: number,
  owners: Owners,
): Promise<RegionContents> {
  const [, manifest] = await openManifest(fs, `${root}/${regionDirectory(table, regionId)}`)
  const { owner, flushedSequenceId } = manifest
  if (owner !== undefined)
    owners.set(
      owner,
      (owners.get(owner) ?? new Map<number, number>()).set(regionId, flushedSequenceId),
    )
  return { ...manifest, files: filesInUse(manifest, table) }
}

async function readLog(
  fs: FileSystem,
  directory: string,
  flushed: ReadonlyMap<number, number>,
): Promise<void> {
  let frames = 0
  for await (const _records of replayLog(fs, directory, flushed)) {
    if (++frames % 256 === 0) await yieldToEventLoop()
  }
}
