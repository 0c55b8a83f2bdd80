import type { Bounds, Filter, NamedColumn, Test } from '../../src/filter/tree.js'
import { bytesOf, type PlainCell, textOf } from './driver.js'

/* What docs/filters.md says, with every row and cell looked at: no seeking and no saving. */

/** A filter's view of one row that it takes. */
interface RowModel {
  /** What becomes of the cell's value, or undefined if it fails. */
  pass: (cell: PlainCell) => Rewrite | undefined
  survives: (cell: PlainCell) => boolean
  keeps: () => boolean
  count: () => void
}

type Rewrite = (value: string) => string
type Model = (row: string) => RowModel | undefined

const unchanged: Rewrite = (value) => value
const chain = (rewrites: Rewrite[]) => (value: string) => rewrites.reduce((v, f) => f(v), value)
const order = (a: string | bigint, b: string | bigint) => (a < b ? -1 : a > b ? 1 : 0)
const toBigInt = (text: string) => BigInt(`0x0${bytesOf(text).toString('hex')}`)

function compare(text: string, { comparator }: Test): number {
  const utf8 = bytesOf(text).toString()
  switch (comparator.type) {
    case 'binary':
      return order(text, textOf(comparator.bytes))
    case 'binaryPrefix':
      return order(text.slice(0, comparator.bytes.length), textOf(comparator.bytes))
    case 'long':
      return text.length === 8 ? order(bytesOf(text).readBigInt64BE(), comparator.value) : NaN
    case 'substring':
      return utf8.toLowerCase().includes(comparator.text.toLowerCase()) ? 0 : 1
    case 'regex':
      return new RegExp(comparator.pattern, comparator.ignoreCase ? 'si' : 's').test(utf8) ? 0 : 1
    case 'bit': {
      const [x, y] = [toBigInt(text), toBigInt(textOf(comparator.bytes))]
      const bits = { and: x & y, or: x | y, xor: x ^ y }[comparator.bitwise]
      return text.length === comparator.bytes.length && bits !== 0n ? 0 : 1
    }
    case 'null':
      return 1
  }
}

function holds(text: string, test: Test): boolean {
  const signs = { '<': [-1], '<=': [-1, 0], '=': [0], '!=': [-1, 1], '>=': [0, 1], '>': [1] }
  return signs[test.op].includes(compare(text, test))
}

function within(text: string, bounds: Bounds): boolean {
  const [start, stop] = [textOf(bounds.start), textOf(bounds.stop)]
  return (
    (start === '' || text > start || (text === start && bounds.includeStart)) &&
    (stop === '' || text < stop || (text === stop && bounds.includeStop))
  )
}

function isIn(column: NamedColumn, cell: PlainCell): boolean {
  return cell.family === column.family && cell.qualifier === textOf(column.qualifier)
}

function passing(test: (cell: PlainCell) => boolean, rest: Partial<RowModel> = {}): RowModel {
  return {
    pass: (cell) => (test(cell) ? unchanged : undefined),
    survives: () => true,
    keeps: () => true,
    count: () => {},
    ...rest,
  }
}

const always = () => true
const ofRows =
  (test: (row: string) => boolean): Model =>
  (row) =>
    test(row) ? passing(always) : undefined

function model(filter: Filter, reversed: boolean): Model {
  switch (filter.type) {
    case 'and': {
      const models = filter.filters.map((child) => model(child, reversed))
      return (row) => {
        const all = models.map((child) => child(row)).filter((child) => child !== undefined)
        if (all.length < models.length) return undefined
        return {
          pass(cell) {
            const rewrites: Rewrite[] = []
            for (const child of all) {
              const rewrite = child.pass(cell)
              if (!rewrite) return undefined
              rewrites.push(rewrite)
            }
            return chain(rewrites)
          },
          survives: (cell) => all.every((child) => child.survives(cell)),
          keeps: () => all.every((child) => child.keeps()),
          count: () => all.forEach((child) => child.count()),
        }
      }
    }
    case 'or': {
      const models = filter.filters.map((child) => model(child, reversed))
      return (row) => {
        let some = models.map((child) => child(row)).filter((child) => child !== undefined)
        if (some.length === 0) return undefined
        const contributed = new Set<RowModel>()
        return {
          pass(cell) {
            const rewrites = some.flatMap((child) => {
              const rewrite = child.pass(cell)
              if (rewrite) contributed.add(child)
              return rewrite ?? []
            })
            return rewrites.length > 0 ? chain(rewrites) : undefined
          },
          survives: (cell) => some.every((child) => child.survives(cell)),
          keeps: () => (some = some.filter((child) => child.keeps())).length > 0,
          count: () => some.forEach((child) => contributed.has(child) && child.count()),
        }
      }
    }
    case 'skip':
    case 'while': {
      const inner = model(filter.filter, reversed)
      const isWhile = filter.type === 'while'
      let failed = false
      return (row) => {
        if (failed && isWhile) return undefined
        const child = inner(row)
        failed = !child
        if (!child) return undefined
        return {
          ...child,
          pass(cell) {
            const rewrite = failed && isWhile ? undefined : child.pass(cell)
            failed ||= !rewrite
            return rewrite
          },
          keeps() {
            const keeps = child.keeps()
            failed ||= !keeps
            return isWhile ? keeps : !failed
          },
        }
      }
    }
    case 'row':
      return ofRows((row) => holds(row, filter))
    case 'prefix':
      return ofRows((row) => row.startsWith(textOf(filter.prefix)))
    case 'inclusiveStop':
      return ofRows((row) => order(row, textOf(filter.row)) !== (reversed ? -1 : 1))
    case 'multiRowRange':
      return ofRows((row) => filter.ranges.some((range) => within(row, range)))
    case 'fuzzyRow':
      return ofRows((row) =>
        filter.keys.some(({ key, mask }) =>
          key.every((byte, i) => mask[i] === 1 || row.charCodeAt(i) === byte),
        ),
      )
    case 'page': {
      let rows = 0
      return () => (rows < filter.rows ? passing(always, { count: () => rows++ }) : undefined)
    }
    case 'family':
    case 'qualifier':
    case 'value':
      return () => passing((cell) => holds(cell[filter.type], filter))
    case 'columnPrefix':
      return () =>
        passing((cell) =>
          filter.prefixes.some((prefix) => cell.qualifier.startsWith(textOf(prefix))),
        )
    case 'columnRange':
      return () => passing((cell) => within(cell.qualifier, filter.range))
    case 'timestamps':
      return () => passing((cell) => filter.timestamps.includes(cell.timestamp))
    case 'columnValue':
      return () => passing((cell) => isIn(filter, cell) && holds(cell.value, filter))
    case 'keyOnly': {
      const rewrite = (value: string) =>
        filter.lengthAsValue
          ? textOf(Buffer.from(value.length.toString(16).padStart(8, '0'), 'hex'))
          : ''
      return () => passing(always, { pass: () => rewrite })
    }
    case 'firstKeyOnly':
      return () => {
        let seen = 0
        return passing(() => seen++ === 0)
      }
    case 'columnPagination':
      return () => {
        const { from, limit } = filter
        const [offset, first] = typeof from === 'number' ? [from, ''] : [0, textOf(from)]
        const seen = new Set<string>()
        return passing(({ family, qualifier }) => {
          const column = `${family}:${qualifier}`
          if (seen.has(column) || (seen.size === 0 && qualifier < first)) return false
          seen.add(column)
          return seen.size > offset && seen.size <= offset + limit
        })
      }
    case 'singleColumnValue':
    case 'singleColumnValueExclude':
      return () => {
        const tests: boolean[] = []
        const { latestVersionOnly, filterIfMissing, type } = filter
        const matched = () => (latestVersionOnly ? tests[0]! : tests.includes(true))
        const test = (cell: PlainCell) => {
          if (isIn(filter, cell)) tests.push(holds(cell.value, filter))
          return tests.length === 0 || !latestVersionOnly || matched()
        }
        return passing(test, {
          keeps: () => (tests.length > 0 ? matched() : !filterIfMissing),
          survives: (cell) => type === 'singleColumnValue' || !isIn(filter, cell),
        })
      }
    case 'dependentColumn':
      return () => {
        const timestamps = new Set<bigint>()
        const test = (cell: PlainCell) => {
          if (!isIn(filter, cell)) return true
          if (filter.test && !holds(cell.value, filter.test)) return false
          timestamps.add(cell.timestamp)
          return !filter.dropDependentColumn
        }
        return passing(test, { survives: (cell) => timestamps.has(cell.timestamp) })
      }
  }
}

export function expectedCells(filter: Filter, rows: PlainCell[][], reversed: boolean): PlainCell[] {
  const root = model(filter, reversed)
  return (reversed ? rows.toReversed() : rows).flatMap((row) => {
    const view = root(row[0]!.row)
    if (!view) return []
    const cells = row
      .flatMap((cell) => {
        const rewrite = view.pass(cell)
        return rewrite ? { ...cell, value: rewrite(cell.value) } : []
      })
      .filter(view.survives)
    if (cells.length === 0 || !view.keeps()) return []
    view.count()
    return cells
  })
}
