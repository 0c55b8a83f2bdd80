import { checkBoolean, checkInteger, checkList, checkString, show } from '../model/check.js'
import { checkNamespaceName, checkTableName } from '../model/names.js'
import { type Access, EVERYTHING, forbidden, type Right } from './access.js'
import { checkStoreImage } from './image-check.js'
import { FILE_PART_BYTES, type MasterService } from './services.js'
import {
  ANY,
  checkBinary,
  checkFields,
  checkRegionId,
  checkRowKey,
  optional,
} from './value-check.js'

type Rule = (access: Access, args: unknown[], master: MasterService) => Promise<void> | void

const onTable =
  (right: Right): Rule =>
  (access, args) =>
    access.check(right, checkTableName(args[0]))
const onNamespace: Rule = (access, [name]) => access.check('admin', `@${checkNamespaceName(name)}`)
const onStore =
  (right: Right): Rule =>
  (access) =>
    access.check(right, EVERYTHING)
/** The answer is narrowed instead. */
const anyone: Rule = () => {}

const onSnapshot: Rule = async (access, [name], master) => {
  if (access.allows('admin', EVERYTHING)) return
  const snapshot = (await master.listSnapshots()).find((each) => each.name === name)
  if (!snapshot || !access.allows('admin', snapshot.table))
    throw forbidden(`the right to admin a table with the snapshot ${show(name)}`)
}

/** Who may call what, and the checks of arguments that the master leaves to its callers. */
export const MASTER_RULES: Record<keyof MasterService, Rule> = {
  locate: onTable('read'),
  status: onStore('read'),
  listTables: anyone,
  createTable: onTable('admin'),
  alterTable: onTable('admin'),
  setTableEnabled: onTable('admin'),
  truncateTable(access, [table, keepSplits]) {
    access.check('admin', checkTableName(table))
    checkBoolean('keepSplits', keepSplits)
  },
  dropTable: onTable('admin'),
  splitRegion(access, args) {
    access.check('admin', checkTableName(args[0]))
    checkRegionId(args[1])
    // A copy, since the catalog keeps it, and would keep its whole frame.
    args[2] = optional(args[2], (row) => new Uint8Array(checkRowKey(row)))
  },
  mergeRegions(access, [table, regionIds]) {
    access.check('admin', checkTableName(table))
    checkList('regionIds', regionIds)
    for (const id of regionIds as unknown[]) checkRegionId(id)
  },
  moveRegion(access, args) {
    access.check('admin', EVERYTHING)
    checkRegionId(args[1])
    args[2] = optional(args[2], (server) => checkString('A server', server))
  },
  balance: onStore('admin'),
  setBalancing: onStore('admin'),
  sweep(access) {
    if (!access.isAdminOfAnything) throw forbidden('the right to admin a table')
  },
  listNamespaces: anyone,
  createNamespace: onNamespace,
  alterNamespace: onNamespace,
  dropNamespace: onNamespace,
  listSnapshots: anyone,
  createSnapshot: onTable('admin'),
  async cloneSnapshot(access, args, master) {
    await onSnapshot(access, args, master)
    access.check('admin', checkTableName(args[1]))
  },
  restoreSnapshot: onSnapshot,
  deleteSnapshot: onSnapshot,
  readSnapshot: onSnapshot,
  async readSnapshotFile(access, args, master) {
    await onSnapshot(access, args, master)
    checkInteger('An offset', args[2], 0, ANY)
  },
  startRestore(access, args) {
    access.check('admin', EVERYTHING)
    args[0] = checkStoreImage(args[0])
  },
  addToRestore(access, args) {
    access.check('admin', EVERYTHING)
    const { bytes, fileBytes } = checkFields('A part', args[2])
    checkBinary('a part', bytes, FILE_PART_BYTES)
    checkInteger('fileBytes', fileBytes, 0, ANY)
  },
  endRestore(access, [, shouldApply]) {
    access.check('admin', EVERYTHING)
    checkBoolean('shouldApply', shouldApply)
  },
  verify: onStore('admin'),
}
