// Drives one tab of a browser, whose kind and path are the arguments. Selectors are Playwright's.
import { chromium, firefox } from 'playwright-core'
import { obey } from './puppet.mjs'

const [kind, executablePath] = process.argv.slice(2)
// The channel is for a Firefox that Playwright has not patched.
const browser = await (kind === 'firefox'
  ? firefox.launch({ executablePath, channel: 'moz-firefox' })
  : chromium.launch({ executablePath, args: ['--disable-quic'] }))
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
page.setDefaultTimeout(40_000)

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
  fill: (selector, text) => page.fill(selector, text),
  focus: (selector) => page.focus(selector),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  evaluate: async (expression) => String(await page.evaluate(expression)),
  async appear(width, colorScheme) {
    await page.setViewportSize({ width, height: 800 })
    await page.emulateMedia({ colorScheme })
  },
  /** The server carries out the next action, and the page never hears of that. */
  async loseNextReply() {
    await page.route('**/actions?*', (route) => route.fetch().then(() => route.abort()), { times: 1 })
  },
  /** The page keeps what it shows. */
  async stopNews() {
    await page.evaluate('window.setTimeout = () => 0')
    await page.waitForTimeout(1000)
  },
  mishaps: () => mishaps.join('\n'),
})
await browser.close()
