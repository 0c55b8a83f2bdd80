import { expect, test } from 'vitest'
import { compileRegex } from '../../src/filter/regex.js'

const finds = (pattern: string, text: string) => compileRegex(pattern, false).regex.test(text)

test.each([
  ['b+c', 'abbcd', true],
  ['B', 'b', false],
  ['(?i)B', 'b', true],
  ['^a.b$', 'a\nb', true],
  ['^.$', '😀', true],
  ['a$', 'a\r\n', true],
  ['a$', 'a\nb', false],
  ['(?m)a$', 'a\nb', true],
  ['a\\Z', 'a\n', true],
  ['a\\z', 'a\n', false],
  ['^[$]\\$\\Q$(?=\\E$', '$$$(?=', true],
  ['\\u00e9[\\u00e0-\\u00ef]', 'éè', true],
  ['\\\\u00e9', '\\u00e9', true],
  ['\\p{L}+\\d', 'é1', true],
  ['(?<name>a)[\\[\\]]\\++', 'a[++', true],
  ['', '', true],
])('%j in %j is %s', (pattern, text, expected) => {
  expect(finds(pattern, text)).toBe(expected)
})

test.each([
  ['a(?=b)', 'lookahead'],
  ['(?<!a)b', 'lookbehind'],
  ['(a)\\1', 'a backreference'],
  ['(?>a)', 'an atomic group'],
  ['a*+', 'a possessive quantifier'],
  ['[a-z&&[^b]]', 'an intersection of character classes'],
  ['[a[bc]]', 'a character class inside another'],
  ['(?U)a', 'a flag other than i, m and s'],
])('%s is refused by name', (pattern, feature) => {
  expect(() => finds(pattern, '')).toThrow(`uses ${feature}, which RE2 lacks`)
})

test('a malformed pattern names its fault', () => {
  expect(() => finds('(a', '')).toThrow(/Bad regular expression '\(a'.*missing closing \)/)
})

test('a pattern that is short but huge when written out is refused', () => {
  expect(() => finds('(a{30}){30}'.repeat(200), '')).toThrow('at most 100000 characters')
})

test('a pattern that would backtrack for ever ends', () => {
  expect(finds('^(a+)+$', `${'a'.repeat(50_000)}!`)).toBe(false)
})
