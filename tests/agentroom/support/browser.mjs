// Drives one tab of Chromium, whose path is the argument. Selectors are Playwright's.
import { chromium } from 'playwright-core'
import { obey } from './puppet.mjs'

const browser = await chromium.launch({ executablePath: process.argv[2], args: ['--disable-quic'] })
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
page.setDefaultTimeout(90_000)

/** What no page of ours should ever do. @type {string[]} */
const mishaps = []
/** Where the pages that were opened are. @type {string[]} */
const homes = []
page.on('pageerror', (error) => mishaps.push(String(error)))
page.on('console', (message) => message.text().includes('Content Security Policy') && mishaps.push(message.text()))
page.on('dialog', (dialog) => mishaps.push(`a dialog: ${dialog.message()}`) && dialog.dismiss())
page.on(
  'request',
  (request) => homes.some((home) => request.url().startsWith(home)) || mishaps.push(`a request to ${request.url()}`),
)

await obey({
  async open(url) {
    homes.push(url.startsWith('file:') ? url : new URL(url).origin)
    return String((await page.goto(url))?.status())
  },
  text: (selector) => page.locator(selector).first().innerText(),
  gone: (selector) => page.locator(selector).first().waitFor({ state: 'detached' }),
  count: async (selector) => String(await page.locator(selector).count()),
  click: (selector) => page.click(selector),
  focus: (selector) => page.focus(selector),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  evaluate: async (expression) => String(await page.evaluate(expression)),
  async appear(width, colorScheme) {
    await page.setViewportSize({ width, height: 800 })
    await page.emulateMedia({ colorScheme })
  },
  mishaps: () => mishaps.join('\n'),
})
await browser.close()
