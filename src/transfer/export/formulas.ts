/** Spreadsheets skip leading space, and East Asian ones take the full-width signs too. */
const FORMULA = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/
const NEGATIVE_NUMBER = /^-\d+(?:\.\d+)?$/
/**
 * Where a spreadsheet splits at semicolons, it does not see our quotes, so a cell also starts after
 * each semicolon and line break. There a sign is left alone unless it could call or link to
 * something, since lists in prose start with one.
 */
const INNER_FORMULA = /[;\r\n](?=[ \t"]*(?:[=＝]|[+\-@＋－＠][^;\r\n]*[(|!]))/g

/** Puts an apostrophe before whatever a spreadsheet would run. */
export function withoutFormulas(field: string): string {
  const text = field.replace(INNER_FORMULA, "$&'")
  return FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text
}
