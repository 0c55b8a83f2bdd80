import { Catalog, CATALOG_DIRECTORY } from '../catalog/catalog.js'
import type { FileSystem } from '../fs/file-system.js'
import { namesThatCount } from '../fs/empty-folder.js'
import { show } from '../model/check.js'
import { StateError } from '../model/errors.js'

/** Fails, having touched nothing, unless the folder is empty or holds a store that we can read. */
export async function checkFolder(fs: FileSystem, root: string): Promise<void> {
  const entries = await fs.list(root)
  const names = namesThatCount(entries)
  if (names.length === 0) return
  const hasFolder = entries.some(
    ({ name, isDirectory }) => name === CATALOG_DIRECTORY && isDirectory,
  )
  if (hasFolder && (await Catalog.read(fs, root))) return
  const message = `${root} is not a Windrow store: it holds ${show(names.sort())} and no catalog. Use an empty folder.`
  throw new StateError('NOT_A_STORE', message)
}
