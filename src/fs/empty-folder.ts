import type { DirectoryEntry } from './file-system.js'

/** The folder of a lock, and what tools put into folders that people call empty. */
const HARMLESS = new Set(['coordination', 'lost+found', '.DS_Store', '.gitignore', '.gitkeep'])

/** None if the folder is as good as empty. */
export function namesThatCount(entries: readonly DirectoryEntry[]): string[] {
  return entries.map(({ name }) => name).filter((name) => !HARMLESS.has(name))
}
