/** For each label, a ratio in each series. */
export type Ratios = ReadonlyMap<string, readonly (number | undefined)[]>

const COLOURS = ['#2a6fbb', '#e08a1e']
const LEFT = 170
const TOP = 50
const BAR = 9
/** The axis is logarithmic. */
const DOUBLING = 80
const LEAST = 0.5
const MOST = 64

const xOf = (ratio: number): number =>
  Math.round(LEFT + DOUBLING * Math.log2(Math.min(Math.max(ratio, LEAST), MOST) / LEAST))

function text(x: number, y: number, words: string, attributes = ''): string {
  return `<text x="${x}" y="${y}" ${attributes}>${words}</text>`
}

/** Bars that start at 1, as SVG. */
export function drawRatios(title: string, series: readonly string[], ratios: Ratios): string {
  const rowHeight = BAR * series.length + 8
  const bottom = TOP + rowHeight * ratios.size
  const parts = [text(10, 18, title, 'font-size="14" font-weight="bold"')]
  for (const [i, name] of series.entries())
    parts.push(text(LEFT + 220 * i, 38, `■ ${name}`, `fill="${COLOURS[i]}"`))
  for (let tick = LEAST; tick <= MOST; tick *= 2) {
    parts.push(
      `<path d="M${xOf(tick)} ${TOP - 4}V${bottom}" stroke="${tick === 1 ? '#333' : '#ddd'}"/>`,
    )
    parts.push(text(xOf(tick), bottom + 14, `${tick}×`, 'text-anchor="middle"'))
  }
  for (const [row, [label, values]] of [...ratios].entries()) {
    const top = TOP + rowHeight * row
    parts.push(text(LEFT - 8, top + rowHeight / 2, label, 'text-anchor="end"'))
    for (const [i, ratio] of values.entries()) {
      if (ratio === undefined) continue
      const [from, to] = [xOf(Math.min(ratio, 1)), xOf(Math.max(ratio, 1))]
      parts.push(
        `<rect x="${from}" y="${top + BAR * i}" width="${to - from}" height="${BAR - 1}" fill="${COLOURS[i]}"/>`,
      )
      parts.push(text(to + 4, top + BAR * i + 7, ratio.toFixed(1), 'font-size="9"'))
    }
  }
  const size = `width="${xOf(MOST) + 40}" height="${bottom + 24}"`
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="11">\n<rect ${size} fill="#fff"/>\n${parts.join('\n')}\n</svg>\n`
}
