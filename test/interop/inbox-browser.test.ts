// The demo as it is run, against a cluster, in the Chromium on the PATH or in $CHROMIUM.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { chromium } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { Inbox } from '../../examples/inbox/inbox.js'
import { openInboxTable } from '../../examples/inbox/schema.js'
import { folderOf } from '../examples/crawler-support.js'
import { eml, mail, mbox } from '../examples/inbox-support.js'
import { startCluster } from '../support/cluster.js'

const MARKUP = '<img src=/leak onerror="document.title=1"><script>document.title=1</script>'

async function startDemo(...args: string[]) {
  const demo = spawn(process.execPath, ['--import', 'tsx', 'examples/inbox/main.ts', ...args], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  onTestFinished(() => void demo.kill())
  for await (const line of createInterface(demo.stdout)) {
    demo.stdout.resume()
    return { demo, link: /http\S+/.exec(line)![0] }
  }
  throw new Error('The demo printed no link')
}

async function newPage() {
  const browser = await chromium.launch({
    executablePath:
      process.env['CHROMIUM'] ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  })
  onTestFinished(() => browser.close())
  return browser.newPage()
}

test('searches, completes, pages, shows mail as text, and deletes', async () => {
  const { db, masters, stop } = await startCluster(1, 2)
  onTestFinished(stop)
  const stranger = new Inbox(await openInboxTable(db), 'stranger')
  await stranger.add([await mail('Report of another user', 'weekly café')])
  const box = mbox(
    ...Array.from({ length: 45 }, (_, i) => eml(`Report ${i + 1}`, 'The weekly figures', i + 1)),
    eml('Déjeuner', 'Un café au lait, 然后讨论数据库。', 50),
    eml(`Markup ${MARKUP}`, MARKUP, 51),
  )
  const { url } = masters[0]!
  const { demo, link } = await startDemo(join(folderOf({ box }), 'box'), '--connect', url)
  const page = await newPage()
  const errors: unknown[] = []
  page.on('pageerror', (error) => errors.push(error))
  const expectTexts = (selector: string) =>
    expect.poll(() => page.locator(selector).allTextContents(), { timeout: 10_000 })
  const searchBox = page.getByRole('searchbox')

  await page.goto(link.split('#')[0]!)
  await expectTexts('#status').toEqual([expect.stringContaining('Open the link')])
  await page.goto(link)
  await expectTexts('.subject').toHaveLength(20)
  expect(page.url()).not.toContain('#')

  await searchBox.pressSequentially('report wee')
  await expectTexts('nav button').toEqual(['report weekly'])
  await page.getByRole('button', { name: 'report weekly' }).click()
  await expectTexts('nav button').toEqual([])
  expect(await searchBox.inputValue()).toBe('report weekly ')
  const older = page.getByRole('button', { name: 'Older messages' })
  for (const length of [40, 45]) {
    await older.click()
    await expectTexts('.subject').toEqual(Array.from({ length }, (_, i) => `Report ${45 - i}`))
  }
  expect(await older.isHidden()).toBe(true)

  await searchBox.fill('"CAFE au" 数据库')
  await expectTexts('mark').toEqual(['café au', '数据库'])

  await searchBox.fill('onerror ')
  await expectTexts('.subject').toEqual([`Markup ${MARKUP}`])
  await page.locator('.subject').click()
  await expectTexts('pre').toEqual([MARKUP])
  expect(await page.locator('main img, main script').count()).toBe(0)
  expect(await page.title()).toBe('Inbox search')

  page.once('dialog', (dialog) => void dialog.accept())
  await page.getByRole('button', { name: 'Delete' }).click()
  await expectTexts('.subject').toEqual([])
  await page.reload()
  await searchBox.fill('onerr')
  await expectTexts('#status').toEqual(['No message matches.'])

  demo.kill('SIGINT')
  expect(await once(demo, 'exit')).toEqual([0, null])
  await searchBox.fill('report')
  await expectTexts('#status').toEqual(['The demo is not running.'])
  expect(errors).toEqual([])
})
