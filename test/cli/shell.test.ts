import { mkdir, readdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeEach, describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { temporaryFolder } from '../support/store.js'
import { BIN, Running, windrow } from './bin.js'

let folder: string
beforeEach(async () => {
  folder = await temporaryFolder()
})

const shell = (...args: string[]) => windrow(folder, 'shell', ...args)

async function runFile(script: string | Uint8Array, input = '') {
  await writeFile(join(folder, 'script.rb'), script)
  return shell('script.rb').finish(input)
}

test('--version, and a mistyped option', async () => {
  expect((await windrow(folder, '--version').finish()).stdout).toBe(`${manifest.version}\n`)
  const { status, stderr } = await shell('--hbase').finish()
  expect([status, stderr]).toEqual([1, expect.stringContaining('Did you mean --hbase2?')])
})

describe('piped', () => {
  test('what one run writes, the next reads, with no banner, prompt or history', async () => {
    const first = await shell().finish("create 't', 'f'\nput 't', 'r', 'f:q', 'Zoë', 7")
    expect(first).toMatchObject({ status: 0, stderr: '' })
    const { stdout } = await shell().finish("get 't', 'r'\n")
    expect(stdout).toMatch(
      /^COLUMN +CELL\n f:q +timestamp=7, value=Zoë\n1 row\(s\) in \S+ seconds\n$/,
    )
    expect(await readdir(folder)).toEqual(['data'])
  })

  test('each statement is answered as it arrives, and exit does not wait for more', async () => {
    const running = shell()
    await running.send('1 +\n1\n', '=> 2')
    running.child.stdin.write('exit 3\n')
    expect((await running.ended).status).toBe(3)
  })

  test.each([
    [[], 'a\nb\n'],
    [['-n'], 'a\n'],
  ])('a failure gives status 1, with options %j', async (options, stdout) => {
    expect(await shell(...options).finish("puts 'a'\ndrop 'absent'\nputs 'b'\nexit\n")).toEqual({
      status: 1,
      stdout,
      stderr: expect.stringMatching(/^ERROR: .*absent.* \(line 2, column 1\)\n$/),
    })
  })

  test('a failure gives status 1 in the HBase 2 dialect, which prints it as output', async () => {
    const { status, stdout } = await shell('--hbase2').finish("scan 'absent'\nputs 'b'\n")
    expect(stdout).toMatch(/ERROR: Unknown table absent!.*\nb\n$/s)
    expect(status).toBe(1)
  })

  test.each([
    ['loop { puts 1 }', 0],
    ["loop { puts 1 }\ncreate 'never', 'f'", 141],
  ])('%j ends quietly under head, with status %i', async (script, status) => {
    const line = 'set -o pipefail; "$0" "$1" shell | head -1'
    const pipeline = new Running('bash', ['-c', line, process.execPath, BIN], folder)
    expect(await pipeline.finish(`${script}\n`)).toEqual({ status, stdout: '1\n', stderr: '' })
  })
})

test('values that would fill the heap are refused, and the shell goes on', async () => {
  const running = new Running(process.execPath, ['--max-old-space-size=200', BIN, 'shell'], folder)
  const script = "a = []; loop { a << ('x' * 100_000).upcase }\nsleep 0.03; nil\na = nil\n1 + 1\n"
  expect(await running.finish(script)).toMatchObject({
    stdout: '=> 2\n',
    stderr: expect.stringMatching(/^ERROR: The script's values take too much memory.*\n$/),
  })
})

describe('a script file', () => {
  const script = "# é\nputs 'é', \\\n  <<END\nb\nEND\n[1].each do |i|\n  puts i\nend\n  .size"
  const windows = `\ufeff${script.replaceAll('\n', '\r\n')}\r\n`

  test.each([
    ['plain', script],
    ['with CRLF and a BOM', windows],
    ['in UTF-16', Buffer.from(windows, 'utf16le')],
  ])('%s', async (_, bytes) => {
    expect(await runFile(bytes)).toEqual({ status: 0, stdout: 'é\nb\n1\n=> 1\n', stderr: '' })
  })

  test('goes on after a command that fails, but not after an error in its Ruby', async () => {
    const { status, stdout } = await runFile("drop 'absent'\nputs 'a'\nraise 'stop'\nputs 'b'")
    expect([status, stdout]).toEqual([1, 'a\n'])
  })

  test('takes y from standard input', async () => {
    const { status, stdout } = await runFile(
      "create 't', 'f'\ndisable_all 't'\nis_disabled 't'",
      'y',
    )
    expect([status, stdout]).toEqual([0, expect.stringContaining('true')])
  })

  test('that is missing is named, and no store is made', async () => {
    expect(await shell('absent.rb').finish()).toMatchObject({
      status: 1,
      stderr: 'windrow: There is no script file absent.rb\n',
    })
    expect(await readdir(folder)).toEqual([])
  })
})

describe('the folder', () => {
  test('in use is refused with the name of its holder, who goes on', async () => {
    const holder = shell()
    await holder.send('1\n', '=> 1')
    const { status, stderr } = await shell().finish('list\n')
    expect(stderr).toMatch(new RegExp(`^windrow: .*process ${holder.child.pid}\\b.*\n$`))
    expect(status).toBe(1)
    expect(await holder.finish("create 't', 'f'\n")).toMatchObject({ status: 0, stderr: '' })
  })

  test('that holds something else is refused and left alone', async () => {
    await mkdir(join(folder, 'photos'))
    await writeFile(join(folder, 'photos/cat.jpg'), 'meow')
    const { status, stderr } = await shell('--data', 'photos').finish('list\n')
    expect(stderr).toMatch(/^windrow: .*photos.*cat\.jpg.*\n$/)
    expect(status).toBe(1)
    expect(await readdir(join(folder, 'photos'))).toEqual(['cat.jpg'])
  })
})

test.each([
  ['SIGINT', 'loop { }', 130],
  ['SIGTERM', "loop { put 't', 'r', 'f:q', 'v' }", 143],
  ['SIGHUP', '', 129],
] as const)('%s during %j closes the store and loses nothing', async (signal, work, status) => {
  const running = shell()
  const start = "create 't', 'f'; put 't', 'a', 'f:q', 'kept'; puts 'ready'"
  await running.send(`${start}; ${work}\n`, 'ready')
  running.child.kill(signal)
  expect(await running.ended).toMatchObject({ status, stderr: '' })
  expect((await shell().finish("get 't', 'a'")).stdout).toContain('value=kept')
})
