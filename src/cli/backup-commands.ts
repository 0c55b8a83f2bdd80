import type { Command } from 'commander'
import { invalid } from '../model/errors.js'
import type { BackupFlags, RestoreFlags } from './backup-command.js'
import { collect, positive } from './flag-values.js'
import { type StoreFlags, withStoreFlags } from './store-flags.js'

export function addBackupCommands(program: Command, exit: (status: number) => never): void {
  withStoreFlags(program.command('backup'), "the store's folder; if it is running, use --connect")
    .description("copy a store's tables to a folder, and only new files the next time")
    .argument('<folder>', 'an empty folder, or one with earlier backups of this store')
    .option('--table <name>', 'only this table; repeat it for more', collect)
    .option(
      '--keep <count>',
      'afterwards, remove all but this many backups of the same tables',
      positive,
    )
    .action(async (folder: string, flags: BackupFlags) => {
      const { runBackup } = await import('./backup-command.js')
      exit(await runBackup(folder, flags))
    })

  withStoreFlags(program.command('restore'))
    .description("add a backup's tables to a store, which may be running; it replaces nothing")
    .argument('<folder>', 'a folder of backups')
    .option('--list', 'list the backups, and restore nothing')
    .option('--backup <number>', 'which one (default: the latest)', positive)
    .option('--table <name>', 'only this table; repeat it for more', collect)
    .option('--as <name>', 'a new name for the one table')
    .action(async (folder: string, flags: RestoreFlags) => {
      const { runRestore } = await import('./backup-command.js')
      exit(await runRestore(folder, flags))
    })

  withStoreFlags(program.command('verify'), 'a store, running or not, or a folder of backups')
    .description('check every checksum, manifest and region boundary, and change nothing')
    .argument('[folder]', 'the same as --data')
    .action(async (folder: string | undefined, flags: StoreFlags) => {
      if (folder !== undefined && flags.connect !== undefined)
        throw invalid('Give a folder or --connect, not both')
      const { runVerify } = await import('./verify-command.js')
      process.exitCode = await runVerify({ ...flags, data: folder ?? flags.data })
    })
}
