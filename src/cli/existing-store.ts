import { resolve } from 'node:path'
import { Catalog } from '../catalog/catalog.js'
import { LocalFileSystem } from '../fs/local.js'
import { StateError } from '../model/errors.js'
import { checkFolderPath } from './settings.js'

/** For commands that must not make an empty store of a mistyped folder. Returns its full path. */
export async function existingStore(data: string, advice = ''): Promise<string> {
  const root = resolve(checkFolderPath('--data', data))
  if (await Catalog.read(new LocalFileSystem(), root)) return root
  throw new StateError('NOT_A_STORE', `${root} is not a Windrow store${advice}`)
}
