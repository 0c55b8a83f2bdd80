import { resolve } from 'node:path'
import { LocalFileSystem } from '../fs/local.js'
import { BulkLoad } from '../transfer/bulk-load/bulk-load.js'
import { counted } from '../transfer/progress.js'
import { readTableFile } from '../transfer/table-file.js'
import { runTransfer } from './run-transfer.js'
import { checkFolderPath } from './settings.js'
import type { StoreFlags } from './store-flags.js'

export async function runBulkLoad(
  table: string,
  folder: string,
  flags: StoreFlags,
): Promise<number> {
  const root = resolve(checkFolderPath('--hfiles', folder))
  const load = await BulkLoad.from(new LocalFileSystem(), root, await readTableFile(root))
  const ifInterrupted = 'The import was interrupted. Run it again to complete it.'
  return runTransfer(flags, ifInterrupted, async ({ db, signal, onProgress, say }) => {
    const { cellCount, fileCount } = await load.into(db, table, { signal, onProgress, onNote: say })
    say(`Imported ${counted(cellCount, 'cell')} from ${counted(fileCount, 'HFile')} into ${table}.`)
    return 0
  })
}
