import { type Command, Option } from 'commander'
import { invalid } from '../model/errors.js'
import type { ExportFlags } from './export-command.js'
import type { ImportFlags } from './import-command.js'
import { withStoreFlags } from './store-flags.js'

export function addTransferCommands(program: Command, exit: (status: number) => never): void {
  withStoreFlags(program.command('import'))
    .description('load a CSV, TSV or JSON Lines file into a table, which is created if need be')
    .argument('<table>')
    .argument('[file]', 'it may be gzipped; - or none is standard input')
    .option('--key <column>', 'the column that holds the row keys')
    .option('--family <name>', 'the family of the columns that are not named like f:name')
    .option('--columns <list>', 'for a file with no header, as in HBASE_ROW_KEY,f:a,HBASE_TS_KEY')
    .option('--header', 'the file has a header, which --columns replaces')
    .addOption(
      new Option('--format <format>', 'if neither the name nor the contents tell').choices([
        'csv',
        'tsv',
        'jsonl',
      ]),
    )
    .option('--delimiter <character>', 'what parts the fields; \\t is a tab')
    .option('--quotes', 'fields may be quoted, as in CSV')
    .option('--no-quotes', 'quotes are part of the values, as for ImportTsv')
    .option('--encoding <name>', 'such as windows-1252 (default: UTF-8, or as a BOM says)')
    .option('--keep-empty', 'store an empty field as an empty cell')
    .option('--timestamp <number>', 'for cells that have none (default: when the import began)')
    .addOption(
      new Option(
        '--hfiles <dir>',
        'in place of a file: HFiles from HBase, Spark or an export',
      ).conflicts([
        'key',
        'family',
        'columns',
        'header',
        'format',
        'delimiter',
        'quotes',
        'encoding',
        'keepEmpty',
        'timestamp',
      ]),
    )
    .action(
      async (table: string, file: string | undefined, flags: ImportFlags & { hfiles?: string }) => {
        if (flags.hfiles !== undefined) {
          if (file !== undefined) throw invalid('--hfiles takes the place of a file')
          const { runBulkLoad } = await import('./bulk-load-command.js')
          exit(await runBulkLoad(table, flags.hfiles, flags))
        }
        const { runImport } = await import('./import-command.js')
        exit(await runImport(table, file, flags))
      },
    )

  withStoreFlags(program.command('export'), "the store's folder")
    .description('write a table, or a range of it, as CSV, JSON Lines or HFiles')
    .argument('<table>')
    .argument(
      '[path]',
      'a file, gzipped if it ends in .gz, or a folder; - or none is standard output',
    )
    .addOption(
      new Option('--format <format>', "(default: by the file's name, or jsonl)").choices([
        'csv',
        'jsonl',
        'hfiles',
      ]),
    )
    .option('--start-row <key>', 'the first row; in keys, \\xNN is a byte')
    .option('--stop-row <key>', 'the row to stop before')
    .option('--prefix <key>', 'only the rows that start with this')
    .option('--columns <list>', 'only these families and columns, as in f,g:a')
    .option('--by-cell', 'CSV with a record for each version of each cell, not for each row')
    .option('--overwrite', 'replace the file if it exists')
    .action(async (table: string, path: string | undefined, flags: ExportFlags) => {
      const { runExport } = await import('./export-command.js')
      exit(await runExport(table, path, flags))
    })
}
