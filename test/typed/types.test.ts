import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'

test('misuse does not compile, and types are inferred', () => {
  const args = ['-p', 'test/typed', '--pretty', 'false']
  const { stdout } = spawnSync('node_modules/.bin/tsc', args, { encoding: 'utf8' })
  expect(stdout).toBe(
    "test/typed/broken.ts(6,1): error TS2578: Unused '@ts-expect-error' directive.\n",
  )
})
