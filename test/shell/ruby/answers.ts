import { readFileSync } from 'node:fs'

const text = readFileSync(new URL('answers.txt', import.meta.url), 'utf8')

/** Scripts, each with the value of its last statement. The interop tests hold JRuby to the same. */
export const ANSWERS = [...text.replace(/^## .*\n/gm, '').matchAll(/(\S.*?)\n=> ([^\n]*)/gs)].map(
  ([, script, answer]) => ({ script: script!, answer: answer! }),
)
