import type { Database } from '../../client/database.js'
import type { CallOptions, ColumnName } from '../../client/options.js'
import type { Table } from '../../client/table.js'
import { checkTableName } from '../../model/names.js'
import type { Dialect } from '../dialect.js'
import { asBytes, asText, Options } from '../options.js'
import type { Printer } from '../output/printer.js'
import type { Arguments } from '../ruby/arguments.js'
import { toBytes } from '../ruby/byte-string.js'
import { compilePattern } from '../ruby/regexp.js'
import { HostObject, type Method, RubyRegexp, type Value } from '../ruby/values.js'
import type { Session } from '../session.js'

/** What `create` and `get_table` return. Its methods are the commands that start with a table. */
export class TableReference extends HostObject {
  constructor(
    readonly table: string,
    method: (name: string) => Method<null> | undefined,
  ) {
    super('Hbase::Table', `Hbase::Table - ${Buffer.from(table).toString('latin1')}`, method)
  }
}

/** One run of a command: its arguments, and what it has named so far, for the wording of errors. */
export class Call {
  readonly db: Database
  readonly out: Printer
  readonly dialect: Dialect
  /** For every call to the store, so that Ctrl-C ends a wait. */
  readonly abortable: CallOptions
  readonly tables: string[] = []
  readonly families: string[] = []
  namespaceName: string | undefined
  snapshotName: string | undefined
  rowCount = 0

  constructor(
    readonly session: Session,
    readonly args: Arguments,
    readonly referenceTo: (table: string) => TableReference,
  ) {
    this.db = session.db
    this.abortable = { signal: session.signal }
    this.out = session.out
    this.dialect = session.dialect
  }

  tableName(value = this.args.any()): string {
    const given = value instanceof TableReference ? value.table : asText('A table name', value)
    const name = checkTableName(given)
    this.tables.push(name)
    return name
  }

  table(): Table {
    return this.db.table(this.tableName())
  }

  namespace(): string {
    return (this.namespaceName = asText('A namespace', this.args.any()))
  }

  snapshot(): string {
    return (this.snapshotName = asText('A snapshot name', this.args.any()))
  }

  row(): Uint8Array {
    return toBytes(asBytes('A row key', this.args.any()))
  }

  family(value: Value): string {
    const family = asText('A family', value)
    this.families.push(family)
    return family
  }

  /** Split at the first colon only. Without one it is the family's name, which the client takes. */
  column(value = this.args.any()): ColumnName | string {
    const name = asBytes('A column', value)
    const colon = name.indexOf(':')
    if (colon < 0) return this.family(name)
    return { family: this.family(name.slice(0, colon)), qualifier: toBytes(name.slice(colon + 1)) }
  }

  options(known: readonly string[]): Options {
    return new Options(this.args.name, this.args.optional(), known)
  }

  /** A test of whole names against the next argument; with none, all names pass. */
  async pattern(): Promise<(name: string) => boolean> {
    const value = this.args.optional()
    if (value === undefined) return () => true
    const source = value instanceof RubyRegexp ? value.source : asBytes('A pattern', value)
    const pattern = await compilePattern(source)
    return (name) => pattern.matches(name)
  }

  footer(rowCount: number): void {
    this.rowCount = rowCount
    if (this.dialect.printsLikeHBase2) this.out.line(`${rowCount} row(s)`)
  }

  list(heading: string, names: readonly string[]): void {
    this.out.line(heading)
    for (const name of names) this.out.result(name)
    this.footer(names.length)
  }
}
