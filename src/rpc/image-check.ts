import { checkBoolean, checkInteger, checkString, show } from '../model/check.js'
import type { NamespaceDescriptor, TableDescriptor } from '../model/descriptors.js'
import { invalid } from '../model/errors.js'
import { coverAllRows, type KeyRange } from '../model/key-range.js'
import { MAX_FAMILIES, MAX_ROW_KEY_BYTES } from '../model/limits.js'
import { checkNamespaceName, checkSnapshotName } from '../model/names.js'
import { NO_CALLS } from '../region/call-log.js'
import type { RegionPlan, SnapshotImage, StoreImage, TableImage } from '../region/image.js'
import { isHFileOfStore } from '../region/layout.js'
import type { FileReference } from '../region/manifest.js'
import { ANY, checkBinary, checkFields, checkItems, optional } from './value-check.js'

/* The master checks schemas and attributes itself, as it does those of any new table. */

function count(what: string, value: unknown): number {
  return checkInteger(what, value, 0, ANY)
}

/** Copies, since the catalog keeps them, and would keep their whole frame. */
function range({ startRow, endRow }: Record<string, unknown>): KeyRange {
  const bound = (row: unknown): Uint8Array =>
    new Uint8Array(checkBinary('a bound', row, MAX_ROW_KEY_BYTES + 1))
  return { startRow: bound(startRow), endRow: bound(endRow) }
}

function reference(value: unknown): FileReference {
  const file = checkFields('A file', value)
  const path = checkString('A path', file['path'])
  if (!isHFileOfStore(path)) throw invalid(`${show(path)} is not the path of an HFile`)
  return {
    ...range(file),
    path,
    familyId: count('familyId', file['familyId']),
    sizeBytes: count('sizeBytes', file['sizeBytes']),
    traits: count('traits', file['traits']),
    agedFromMs: count('agedFromMs', file['agedFromMs']),
    isMajor: checkBoolean('isMajor', file['isMajor']),
    sequenceId: optional(file['sequenceId'], (id) => count('sequenceId', id)),
  }
}

function region(value: unknown): RegionPlan {
  const plan = checkFields('A region', value)
  const { files, flushedSequenceId, highestStamp } = checkFields('contents', plan['contents'])
  const contents = {
    files: checkItems('files', files, ANY, reference),
    flushedSequenceId: count('flushedSequenceId', flushedSequenceId),
    highestStamp: count('highestStamp', highestStamp),
    calls: NO_CALLS,
  }
  return { ...range(plan), contents }
}

function tableImage(value: unknown): TableImage {
  const image = checkFields('An image', value)
  const table = checkFields('A table', image['table'])
  checkBoolean('enabled', table['enabled'])
  checkItems('families', table['families'], MAX_FAMILIES, (each) => checkFields('A family', each))
  const regions = checkItems('regions', image['regions'], ANY, region)
  if (!coverAllRows(regions)) throw invalid('The regions of a table must cover each row once')
  return { table: image['table'] as TableDescriptor, regions }
}

function snapshotImage(value: unknown): SnapshotImage {
  const { name, createdAtMs } = checkFields('A snapshot', value)
  return {
    ...tableImage(value),
    name: checkSnapshotName(name),
    createdAtMs: count('createdAtMs', createdAtMs),
  }
}

function namespace(value: unknown): NamespaceDescriptor {
  checkNamespaceName(checkFields('A namespace', value)['name'])
  return value as NamespaceDescriptor
}

export function checkStoreImage(value: unknown): StoreImage {
  const { namespaces, tables, snapshots } = checkFields('An image', value)
  return {
    namespaces: checkItems('namespaces', namespaces, ANY, namespace),
    tables: checkItems('tables', tables, ANY, tableImage),
    snapshots: checkItems('snapshots', snapshots, ANY, snapshotImage),
  }
}
