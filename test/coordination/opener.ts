// Opens the store named by its argument, as a process or a worker thread, and prints what came of
// it. With "hold" it then stays until its input closes or it is killed.
import { openCoordinator } from '../../src/coordination/embedded.js'
import { LocalFileSystem } from '../../src/fs/local.js'

const [path, mode] = process.argv.slice(2)
try {
  const coordinator = await openCoordinator(new LocalFileSystem(), path)
  await coordinator.publish(new Map([[1, 'other']]))
  console.log('opened')
  if (mode === 'hold') process.stdin.resume()
} catch (error) {
  console.log(error.code)
}
