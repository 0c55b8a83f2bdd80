import { installZooKeeper } from '../../scripts/zookeeper/install.js'

export { startZooKeeper, type ZooKeeper } from '../../scripts/zookeeper/index.js'

/** For `describe.skipIf(!hasZooKeeper)`. In CI, having none is a failure. */
export const hasZooKeeper = await installZooKeeper().then(
  () => true,
  (error: Error) => {
    const reason = `ZooKeeper cannot be run here: ${error.message}`
    if (process.env.CI) throw new Error(reason, { cause: error })
    // Not `console`, whose output some of vitest's reporters hide.
    const rule = '!'.repeat(80)
    process.stderr.write(
      `\n${rule}\nSKIPPED: every test on a real ZooKeeper.\n${reason}\n${rule}\n`,
    )
    return false
  },
)
