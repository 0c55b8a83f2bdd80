import type {
  CellInput,
  Condition,
  FamilyOptions,
  GetOptions,
  ScanOptions,
} from '../../../src/index.js'
import { textOf } from '../../filter/driver.js'

/* What both stores are asked, in the shapes of Windrow's client. Operations.java reads the same. */

export interface ColumnName {
  family: string
  qualifier: Uint8Array
}

/** A string is a whole family. */
export type Column = string | ColumnName

export interface Deletion {
  columns?: Column[]
  upTo?: bigint
  version?: bigint | 'latest'
}

export type Step =
  | { put: (CellInput & ColumnName & { timestamp?: bigint })[]; ttlMs?: number }
  | { delete: Deletion }
  | { increment: ColumnName; by: bigint }
  | { append: ColumnName; value: Uint8Array }

export interface Write {
  type: 'write'
  row: Uint8Array
  steps: Step[]
  condition?: Condition
}

export type Read =
  | { type: 'get' | 'exists'; row: Uint8Array; options: GetOptions }
  | { type: 'scan' | 'count'; options: ScanOptions }

export type Upkeep =
  | { type: 'flush' }
  | { type: 'compact'; major: boolean }
  | { type: 'split'; row: Uint8Array }

export interface Creation {
  type: 'create'
  name: string
  families: Record<string, FamilyOptions>
  splits: Uint8Array[]
}

export type Operation = Creation | Write | Read | Upkeep

/** A character stands for a byte. */
export type CellFields = [
  row: string,
  family: string,
  qualifier: string,
  timestamp: string,
  valueOrType: string,
]

export interface Outcome {
  answer?: CellFields[] | boolean | number
  error?: string
}

export interface HBaseOutcome extends Outcome {
  /** After a write, a raw scan of its row. After a major compaction, of the table. */
  stored?: CellFields[]
  /** The first and the last millisecond of a write. */
  during?: [number, number]
}

export function toJson(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, converted) {
    // A Buffer has been through its own toJSON by now.
    const original = this[key]
    if (original instanceof Uint8Array) return textOf(original)
    return typeof original === 'bigint' ? String(original) : converted
  })
}
