import { extname } from 'node:path'

export type Format = 'csv' | 'tsv' | 'jsonl'

const EXTENSIONS: Record<string, Format> = {
  '.csv': 'csv',
  '.tsv': 'tsv',
  '.tab': 'tsv',
  '.json': 'jsonl',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
}

export function formatOfName(name: string): Format | undefined {
  return EXTENSIONS[extname(name.toLowerCase().replace(/\.gz$/, ''))]
}
