import { expect, test } from 'vitest'
import { ANSWERS } from '../shell/ruby/answers.js'
import { runJava } from './hbase.js'

const INSPECT_EACH = `
  java_import 'org.apache.hadoop.hbase.util.Bytes'
  def fresh_scope; binding; end
  STDIN.read.split("\\0").each { |script| puts eval(script, fresh_scope).inspect }`

test("the JRuby of HBase's shell gives the answers that our interpreter is held to", async () => {
  const { stdout, stderr } = await runJava('org.jruby.Main', ['-Eutf-8', '-e', INSPECT_EACH], {
    input: ANSWERS.map(({ script }) => script).join('\0'),
  })
  const answers = stdout.split('\n')
  const found = ANSWERS.map(({ script }, i) => ({ script, answer: answers[i] }))
  expect(found, stderr).toEqual(ANSWERS)
})
