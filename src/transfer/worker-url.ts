/**
 * The compiled entry of an import's thread. This file lies two folders below the package, as a
 * chunk of the bundled command does.
 */
export const PARSER_WORKER_URL = new URL(
  '../../dist/transfer/import/parser-worker.js',
  import.meta.url,
)
