import { describe, expect, test, vi } from 'vitest'
import { replay, transcriptsIn } from './transcript.js'

vi.stubEnv('TZ', 'UTC')

// test/interop runs those in hbase2 on real HBase too.
describe.each(['hbase2', 'windrow'])('%s', (folder) => {
  test.each(transcriptsIn(folder))('$name', async (transcript) => {
    await expect(await replay(transcript)).toMatchFileSnapshot(transcript.path)
  })
})
