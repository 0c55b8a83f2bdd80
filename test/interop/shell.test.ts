import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scriptOf, transcriptsIn } from '../shell/transcript.js'
import { temporaryFolder } from '../support/store.js'
import { runShell, sharedHBase } from './hbase.js'

const BIN = join(import.meta.dirname, '../../dist/cli/main.js')
const MARK = 'next statement'

/** Each statement with what it printed, less times, prompts and the framing of errors. */
function answers(statements: string[], stdout: string) {
  const outputs = stdout
    .replace(/^hbase:\d+:\d+> .*\n?/gm, '')
    .replace(/Took \d+\.\d+ seconds\n?/g, 'Took\n')
    .replace(/\(\d{4}-\d\d-\d\d [\d:]+ UTC\)/g, '(when)')
    .replace(/ \(line \d+, column \d+\)$/gm, '')
    .replace(/^ERROR: (org\.apache\S+: )+/gm, 'ERROR: ')
    .replace(/^\tat .*\n/gm, '')
    .split(`${MARK}\n`)
    .slice(1)
  return statements.map((statement, i) => [statement, ...(outputs[i]?.match(/.+/g) ?? [])])
}

test("the transcripts' statements get the same answers from HBase's shell", async () => {
  const statements = transcriptsIn('hbase2').flatMap(({ steps }) =>
    steps.flatMap((step) => scriptOf(step) ?? []),
  )
  const script = statements.map((statement) => `puts '${MARK}'\n${statement}\n`).join('')

  const hbase = await runShell(await sharedHBase(), script, [])
  const windrow = spawnSync(
    process.execPath,
    [BIN, 'shell', '--hbase2', '--data', await temporaryFolder()],
    { input: script, encoding: 'utf8', env: { ...process.env, TZ: 'UTC' } },
  )

  const expected = answers(statements, hbase.stdout)
  expect(
    expected.filter((lines) => !lines.includes('Took')),
    hbase.stderr,
  ).toEqual([])
  expect(answers(statements, windrow.stdout)).toEqual(expected)
})
