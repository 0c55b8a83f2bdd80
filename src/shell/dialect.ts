import { KIB } from '../model/limits.js'
import type { AttributeChanges, FamilyOptions } from '../model/table-options.js'
import { escapeBinary, escapeForPasting, escapeUnlessText } from './output/escape.js'
import { localDateTime } from './output/times.js'
import type { ByteString } from './ruby/byte-string.js'

export interface Dialect {
  readonly title: string
  /** Footers, errors and `describe` are laid out as HBase 2 lays them out. */
  readonly printsLikeHBase2: boolean
  readonly deletesOneVersion: boolean
  readonly newFamily: FamilyOptions
  readonly newTableAttributes: AttributeChanges
  readonly showKey: (bytes: ByteString) => string
  readonly showValue: (bytes: ByteString) => string
  readonly showTimestamp: (timestamp: bigint) => string
}

export const TEXTBOOK: Dialect = {
  title: 'textbook dialect (--hbase2 follows HBase 2)',
  printsLikeHBase2: false,
  deletesOneVersion: false,
  newFamily: {},
  newTableAttributes: {},
  showKey: escapeForPasting,
  showValue: escapeUnlessText,
  showTimestamp: String,
}

export const HBASE2: Dialect = {
  title: 'HBase 2 dialect',
  printsLikeHBase2: true,
  deletesOneVersion: true,
  newFamily: { versions: 1, newVersionBehavior: false, blockSizeBytes: 64 * KIB },
  newTableAttributes: { 'hbase.store.file-tracker.impl': 'DEFAULT' },
  showKey: escapeBinary,
  showValue: escapeBinary,
  showTimestamp: localDateTime,
}
