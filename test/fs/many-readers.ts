// Reads 700 files at once, small ranges (which block) and large ones (which do not), and prints how
// many reads were right and how many descriptors were open before and after closing.
import { closeSync, ftruncateSync, openSync, readdirSync, writeSync } from 'node:fs'
import { LocalFileSystem } from '../../src/fs/local.js'

const LARGE = 1_100_000
const fs = new LocalFileSystem()
const paths = Array.from({ length: 700 }, (_, i) => `${process.argv[2]}/${i}`)
for (const [i, path] of paths.entries()) {
  const fd = openSync(path, 'w')
  writeSync(fd, String(i).padStart(4))
  ftruncateSync(fd, LARGE)
  closeSync(fd)
}
const readers = await Promise.all(paths.map((path) => fs.open(path)))
let right = 0
async function check(i: number, length: number) {
  const target = Buffer.allocUnsafe(length)
  await readers[i].read(target, 0)
  if (Number(target.toString('latin1', 0, 4)) === i) right++
}
for (let round = 0; round < 2; round++) {
  const large = Array.from({ length: 40 }, (_, i) => check(i >> 1, LARGE))
  await new Promise(setImmediate)
  await Promise.all([...large, ...paths.map((_, i) => check(i, 4))])
}
const held = (await fs.list('/dev/fd')).length
await Promise.all(readers.map((reader) => reader.close()))
console.log(JSON.stringify({ right, held, left: readdirSync('/dev/fd').length }))
