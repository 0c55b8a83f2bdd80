import { once } from 'node:events'
import { constants } from 'node:fs'
import { createServer } from 'node:net'
import { close, fstat, openDescriptor } from '../fs/descriptors.js'
import { isErrno } from '../fs/os-error.js'

export type Release = () => Promise<void>

/**
 * Claims a folder against every other thread and process on this machine, or returns undefined if
 * one of them has it. The claim is on the inode, so no spelling of the path gets round it, and the
 * kernel drops it when its thread or process ends.
 *
 * LevelDB's lock is not enough alone. It is an fcntl lock, which a process loses as soon as it
 * closes any descriptor of the LOCK file. LevelDB does just that when it refuses a second open from
 * the same process, and so does a program that copies its own data folder.
 */
export const claimFolder: (folder: string) => Promise<Release | undefined> =
  process.platform === 'linux' ? claimBySocketName : claimByFlock

/** Node cannot flock on Linux, but an abstract socket's name also has one owner and leaves no file. */
async function claimBySocketName(folder: string): Promise<Release | undefined> {
  // Held open so that, if the folder is removed, a new one cannot get its inode number.
  const fd = await openDescriptor(folder, 'r')
  const server = createServer((socket) => socket.destroy()).unref()
  try {
    const { dev, ino } = await fstat(fd, { bigint: true })
    // Without `exclusive`, the workers of a node:cluster would share one socket.
    await once(server.listen({ path: `\0windrow:${dev}:${ino}`, exclusive: true }), 'listening')
  } catch (error) {
    await close(fd)
    if (isErrno(error, 'EADDRINUSE')) return undefined
    throw error
  }
  // It serves nobody, so failing to accept a connection is of no concern.
  server.on('error', () => undefined)
  return async () => {
    await once(server.close(), 'close')
    await close(fd)
  }
}

/** From <fcntl.h> on macOS and the BSDs; Node passes it through but has no name for it. */
const O_EXLOCK = 0x20

async function claimByFlock(folder: string): Promise<Release | undefined> {
  try {
    const fd = await openDescriptor(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK)
    return () => close(fd)
  } catch (error) {
    if (isErrno(error, 'EAGAIN')) return undefined
    throw error
  }
}
