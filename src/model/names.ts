import { checkString, show } from './check.js'
import { invalid } from './errors.js'
import { MAX_FAMILY_NAME_BYTES, MAX_NAME_BYTES } from './limits.js'

export const DEFAULT_NAMESPACE = 'default'
export const SYSTEM_NAMESPACE = 'hbase'

const NAMESPACE = /^[\p{Alphabetic}\p{Nd}_]+$/u
const TABLE = /^[\p{Alphabetic}\p{Nd}_][\p{Alphabetic}\p{Nd}_.-]*$/u
const TABLE_RULE = "use letters, digits, '_', '-' and '.', and start with neither '-' nor '.'"
const FAMILY = /^(?!\.)[^\p{Cc}:/\\]+$/u

function checkName(
  kind: string,
  value: unknown,
  form: RegExp,
  rule: string,
  maxBytes: number,
): string {
  const name = checkString(`A ${kind} name`, value)
  if (Buffer.byteLength(name) > maxBytes) {
    throw invalid(`The ${kind} name ${show(name)} is longer than ${maxBytes} bytes`)
  }
  if (!form.test(name)) throw invalid(`Illegal ${kind} name ${show(name)}: ${rule}`)
  return name
}

export function checkNamespaceName(value: unknown): string {
  return checkName('namespace', value, NAMESPACE, "use letters, digits and '_'", MAX_NAME_BYTES)
}

export function checkSnapshotName(value: unknown): string {
  return checkName('snapshot', value, TABLE, TABLE_RULE, MAX_NAME_BYTES)
}

export function checkFamilyName(value: unknown): string {
  const rule = "it must not be empty, start with '.', or hold ':', '/', '\\' or a control character"
  return checkName('family', value, FAMILY, rule, MAX_FAMILY_NAME_BYTES)
}

/** Returns the one spelling that the catalog uses: `namespace:table`, or `table` in `default`. */
export function checkTableName(value: unknown): string {
  const name = checkString('A table name', value)
  const namespace = checkNamespaceName(namespaceOf(name))
  const local = checkName(
    'table',
    name.slice(name.indexOf(':') + 1),
    TABLE,
    TABLE_RULE,
    MAX_NAME_BYTES,
  )
  return namespace === DEFAULT_NAMESPACE ? local : name
}

export function namespaceOf(tableName: string): string {
  const colon = tableName.indexOf(':')
  return colon < 0 ? DEFAULT_NAMESPACE : tableName.slice(0, colon)
}

/** The order of names' UTF-8 bytes, which is the order of families in a row. */
export function compareNames(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b))
}
