import type { FamilyDescriptor, TableDescriptor } from '../model/descriptors.js'

/*
 * Where things are in a store's folder.
 *
 *   data/<table>-<id>/<region id>/.regioninfo
 *                                 .manifest/<number>
 *                                 <family>-<id>/<16 random hex digits>
 *   wal/<server id>/<number>.log
 *
 * Ids make the names unique, on filesystems that ignore case too. Users' names are only a hint for
 * the eye, cut down to characters that are harmless everywhere.
 */
export const DATA_DIRECTORY = 'data'
export const WAL_DIRECTORY = 'wal'

function folderName({ name, id }: TableDescriptor | FamilyDescriptor): string {
  return `${name.replace(/\W/g, '_').slice(0, 40)}-${id}`
}

export function tableDirectory(table: TableDescriptor): string {
  return `${DATA_DIRECTORY}/${folderName(table)}`
}

export function regionDirectory(table: TableDescriptor, regionId: number): string {
  return `${tableDirectory(table)}/${regionId}`
}

/** For the files that a restore brings. It is named as a region's is, and swept likewise. */
export function restoreDirectory(id: number): string {
  return `${DATA_DIRECTORY}/restored-${id}/${id}`
}

export function manifestDirectory(regionPath: string): string {
  return `${regionPath}/.manifest`
}

export function hfilePath(
  regionPath: string,
  family: FamilyDescriptor,
  uniqueName: string,
): string {
  return `${regionPath}/${folderName(family)}/${uniqueName}`
}

/** HBase would take a name with a suffix for a reference to a file. */
export function isHFile(path: string): boolean {
  return /-\d+\/[0-9a-f]{16}$/.test(path)
}

/** Whether a path from elsewhere stays in the store's folder, and names an HFile there. */
export function isHFileOfStore(path: string): boolean {
  return /^data\/\w+-\d+\/\d+\/\w+-\d+\/[0-9a-f]{16}$/.test(path)
}

/** The region folder that an HFile lies in. */
export function regionDirectoryOf(filePath: string): string {
  return filePath.split('/', 3).join('/')
}

export function walDirectory(serverId: string): string {
  return `${WAL_DIRECTORY}/${serverId}`
}
