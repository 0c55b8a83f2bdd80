import { readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { beforeEach, expect, onTestFinished, test } from 'vitest'
import { open } from '../../src/index.js'
import { temporaryFolder } from '../support/store.js'
import { BIN, Running } from './bin.js'

/** Node cannot make a pseudo-terminal; Python's standard library can, on Linux and macOS. */
const ON_A_TERMINAL =
  'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
const [CTRL_C, CTRL_D, CTRL_U, UP] = ['\x03', '\x04', '\x15', '\x1b[A']

let folder: string
beforeEach(async () => {
  folder = await temporaryFolder()
})

async function start(...options: string[]) {
  const command = [process.execPath, BIN, 'shell', ...options]
  const terminal = new Running('python3', ['-c', ON_A_TERMINAL, ...command], folder)
  // The store must be closed before its folder is removed.
  onTestFinished(async () => {
    terminal.child.stdin.write(CTRL_U + CTRL_D)
    await terminal.ended
  })
  await terminal.send('', 'windrow:001> ')
  return terminal
}

test.each([
  [[], 'textbook dialect'],
  [['--hbase2'], 'HBase 2 dialect'],
])('with %j the banner says %s; Ctrl-D leaves with 0 despite mistakes', async (options, title) => {
  const terminal = await start(...options)
  expect(terminal.stdout).toContain(title)
  expect(await terminal.send("scan 'absent'\r", 'windrow:002> ')).toContain('Unknown table absent!')
  terminal.child.stdin.write(CTRL_D)
  expect((await terminal.ended).status).toBe(0)
})

test('history lasts from one run to the next, for its owner only', async () => {
  const first = await start()
  await first.send('6 * 7\r', '=> 42')
  first.child.stdin.write('exit\r')
  await first.ended
  const path = join(folder, '.windrow_history')
  expect(await readFile(path, 'utf8')).toBe('6 * 7\nexit\n')
  expect((await stat(path)).mode & 0o777).toBe(0o600)

  const second = await start()
  await second.send(UP, 'exit')
  await second.send(UP, '6 * 7')
  await second.send('\r', '=> 42')
})

test('Tab completes commands, tables, families and option keys', async () => {
  const terminal = await start()
  await terminal.send("t = create 'pages', 'anchor'\r", 'windrow:002> ')
  for (const [typed, completed] of [
    ['major_c', 'major_compact'],
    ["scan 'p", "scan 'pages'"],
    ['describe ', "describe 'pages'"],
    ["put 'pages', 'r', 'a", "put 'pages', 'r', 'anchor:"],
    ["scan 'pages', {COLUMNS => ['a", "scan 'pages', {COLUMNS => ['anchor:"],
    ["scan 'pages', {STARTR", "scan 'pages', {STARTROW => "],
    ["alter 'pages', NAME => 'a", "alter 'pages', NAME => 'anchor'"],
    ['t.get_cou', 't.get_counter'],
  ] as const) {
    // Readline takes a Tab that arrives with other keys as pasted text.
    await terminal.send(typed, typed)
    expect(typed + (await terminal.send('\t', completed.slice(typed.length)))).toContain(completed)
    await terminal.send(CTRL_U, 'windrow:002> ')
  }
})

test('Ctrl-C stops a scan or a loop, drops a half-typed block, and keeps the shell', async () => {
  const db = await open(join(folder, 'data'))
  await db.createTable('t', { families: { f: {} } })
  const cells = { 'f:q': 'v'.repeat(200) }
  await db.table('t').putMany(Array.from({ length: 50_000 }, (_, i) => ({ row: `r${i}`, cells })))
  await db.close()

  const terminal = await start()
  await terminal.send('kept = 5\r', 'windrow:002> ')
  await terminal.send("scan 't'\r", 'column=f:q')
  const rest = await terminal.send(CTRL_C, 'windrow:003> ')
  expect(rest).toContain('Interrupted')
  expect(rest).not.toContain('row(s)')

  await terminal.send("puts 'a' * 3; loop { begin; sleep 9; rescue; end }\r", 'aaa')
  expect(await terminal.send(CTRL_C, 'windrow:004> ')).toContain('Interrupted')

  await terminal.send('if true\rkept = 6\rhalf', 'windrow:006* ')
  await terminal.send(CTRL_C, 'windrow:006> ')
  await terminal.send('kept\r', '=> 5')
})

test('Ctrl-C ends the wait for a server that is gone, and the write is not tried again', async () => {
  const db = await open(join(folder, 'data'))
  await db.createTable('t', { families: { f: {} } })
  const listener = await db.listen({ port: 0 })
  const terminal = await start('--connect', listener.url)
  await listener.close()
  for (const [i, command] of ["put 't', 'r', 'f:q', 'v'", 'list'].entries()) {
    await terminal.send(`puts 'a' * 3; ${command}\r`, 'aaa')
    expect(await terminal.send(CTRL_C, `windrow:00${i + 2}> `)).toContain('Interrupted')
  }
  await db.listen({ port: Number(new URL(listener.url).port) })
  await terminal.send("sleep 0.3; count 't'\r", '=> 0')
  await db.close()
})

test('pasted lines run in order, with tabs and CRLF', async () => {
  const terminal = await start()
  const pasted = [
    "create 't', {NAME => 'f',",
    '\tVERSIONS => 2}',
    'for i in 1..3 do',
    "\tput 't', \"r#{i}\",\t'f:q', i",
    'end',
    "count 't'",
  ]
  const printed = await terminal.send(`${pasted.join('\r\n')}\r\n`, 'windrow:007> ')
  expect(printed).toContain('3 row(s)')
  expect(printed).not.toContain('ERROR')
})

test('a question waits for its answer', async () => {
  const terminal = await start()
  await terminal.send("create 't', 'f'\r", 'windrow:002> ')
  await terminal.send("disable_all 't'\r", '(y/n)')
  await terminal.send('y\r', '> ')
  expect(await terminal.send("is_disabled 't'\r", 'row(s)')).toContain('true')
})

test('a terminal that hangs up ends the shell without a crash', async () => {
  const hangUp = `
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0: os.execv(sys.argv[1], sys.argv[1:])
while b'>' not in os.read(terminal, 4096): pass
os.close(terminal)
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))`
  const running = new Running('python3', ['-c', hangUp, process.execPath, BIN, 'shell'], folder)
  // The end of the input and SIGHUP arrive in either order.
  expect((await running.ended).stdout).toMatch(/^(0|1|129)\n$/)
})
