import { bytesOf, row as parseRow } from '../../filter/driver.js'
import type { Column, Deletion, Operation, Outcome, Step, Write } from './operation.js'

/* A short notation for the tests that show both answers to a known difference. */

export function column(name: string): Exclude<Column, string> {
  const [family, qualifier] = name.split(':')
  return { family: family!, qualifier: bytesOf(qualifier!) }
}

export const write = (row: string, ...steps: Step[]): Write => ({
  type: 'write',
  row: bytesOf(row),
  steps,
})

/** Each cell is `family:qualifier@timestamp=value`. */
export function put(row: string, ...cells: string[]): Operation[] {
  return parseRow(row, ...cells).map(({ family, qualifier, timestamp, value }) =>
    write(row, {
      put: [{ family, qualifier: bytesOf(qualifier), timestamp, value: bytesOf(value) }],
    }),
  )
}

export const remove = (row: string, deletion: Deletion) => write(row, { delete: deletion })

/** Cells as `row/family:qualifier=value`. */
export function brief({ answer, error }: Outcome): string {
  if (error) return 'error'
  if (!Array.isArray(answer)) return String(answer)
  return answer
    .map(([row, family, qualifier, , value]) => `${row}/${family}:${qualifier}=${value}`)
    .join(' ')
}
