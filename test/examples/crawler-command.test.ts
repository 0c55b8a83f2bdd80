import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { folderOf, link, serve } from './crawler-support.js'

function node(args: string[], env = {}, input = '') {
  return new Promise<{ status: unknown; stdout: string; stderr: string }>((done) => {
    const options = { env: { ...process.env, ...env } }
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      done({ status: error?.code ?? 0, stdout, stderr }),
    ).stdin!.end(input)
  })
}

/** As npm runs it for a user in `folder`, with the store in that folder. */
const demo = (folder: string, args: string[], env = {}) =>
  node(['--import', 'tsx', resolve('examples/crawler/main.ts'), '--data', 'store', ...args], {
    INIT_CWD: folder,
    ...env,
  })

test("with no argument it crawls npm's manual", async () => {
  const { status, stdout, stderr } = await demo(folderOf(), [])
  expect(status, stderr).toBe(0)
  expect(stdout).toContain('example.npm.docs:https/commands/npm-access.html')
  expect(stderr).toMatch(/Crawling .* (\d\d+)\/\1 URLs/)
})

test('prints no control codes, and commands that work in the shell', async () => {
  const [a, b, folder] = [await serve(), await serve(), folderOf()]
  a.pages['/'] = ''
  b.pages['/'] = link(`${a.url}it's?a\\`, 'red \x1b[31m&#7;\x9b\u202e text')
  const { stdout } = await demo(folder, [a.url, b.url])
  expect(stdout).toContain(`${b.url}  "red \uFFFD[31m\uFFFD\uFFFD\uFFFD text"`)

  const commands = stdout.split('and try:\n')[1]
  const store = join(folder, 'store')
  const shell = await node(['dist/cli/main.js', 'shell', '-n', '--data', store], {}, commands)
  expect(shell.status, shell.stderr).toBe(0)
  expect(shell.stdout).toContain(`anchor:${b.url}`)
  expect(shell.stdout).toContain('value=stored')
})

test('a folder is found from where the user is, and takes --base-url', async () => {
  const folder = folderOf({ 'site/a.html': link('b.html', 'B') })
  const { stdout } = await demo(folder, ['site', '--base-url', 'https://site.example/v1'])
  expect(stdout).toContain('Who links to https://site.example/v1/b.html')
})

test.each([
  [['missing'], {}, 'missing is neither a folder nor a URL'],
  [['.'], { npm_config_base_url: 'true' }, 'npm took --base-url for itself'],
])('refuses %j %j, and makes no store', async (args, env, message) => {
  const folder = folderOf()
  const { status, stderr } = await demo(folder, args, env)
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(message) })
  expect(existsSync(join(folder, 'store'))).toBe(false)
})
