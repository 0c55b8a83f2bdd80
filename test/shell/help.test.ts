import { expect, test } from 'vitest'
import { COMMANDS } from '../../src/shell/commands/registry.js'
import { TestStore } from '../support/store.js'
import { runScript } from './run.js'

/** What the examples speak of. */
const SETTING = `create 'people', 'info', 'notes', SPLITS => ['m']
  put 'people', 'ann', 'info:city', 'Oslo'
  incr 'people', 'ann', 'info:visits'
  create 'test_1', 'f'
  create_namespace 'shop'
  snapshot 'people', 'monday'
  snapshot 'test_1', 'test_1'`

const OTHER_SETTINGS: Record<string, string> = {
  help: '',
  create: '',
  create_namespace: '',
  snapshot: "create 'people', 'info'",
  enable: `${SETTING}; disable 'people'`,
  drop: `${SETTING}; disable 'people'`,
  enable_all: `${SETTING}; disable 'test_1'`,
  drop_all: `${SETTING}; disable 'test_1'`,
}

/** A command's examples stand each alone; those of these two topics are one session. */
async function examplesOf(topic: string) {
  const { db } = await TestStore.open()
  const { stdout } = await runScript(db, `help '${topic}'`)
  const isSession = topic === 'help' || topic === 'table_help'
  const last = stdout.trimEnd().split(isSession ? ':\n\n' : 'Examples:\n')
  expect(last.length).toBeGreaterThan(1)
  return isSession ? last.slice(-1) : last.at(-1)!.split('\n')
}

test.each(['help', ...COMMANDS.keys()])('the examples of help %s run', async (topic) => {
  for (const example of await examplesOf(topic)) {
    for (const hbase2 of [false, true]) {
      const { db } = await TestStore.open()
      const setting = await runScript(db, OTHER_SETTINGS[topic] ?? SETTING, { hbase2 })
      expect(setting.status, setting.output).toBe(0)
      let script = example
      if (topic === 'merge_region' || topic === 'move') {
        const [first, second] = await db.table('people').regions()
        script = example.replace(/12|13/g, (id) => String((id === '12' ? first : second)!.id))
        script = script.replace(/ws:[^']+/, 'local')
      }
      if (COMMANDS.get(topic)?.summary.includes('answer y')) script += '\ny'
      const { status, output } = await runScript(db, script, { hbase2 })
      expect(status, `${script}\n${output}`).toBe(0)
    }
  }
})
