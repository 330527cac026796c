import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { test } from 'node:test'
import { answers, create, has, invalid, isTime, notFound, refuses, send, statusesAtOnce } from './server.mjs'

/** @typedef {Promise<import('./server.mjs').Reply>} Request */
/** @typedef {(route: string, body?: unknown) => Request} User */

const url = 'https://example.com/page?x=1'
const [PAST, FUTURE] = ['2001-01-01T00:00:00.000Z', '2999-01-01T00:00:00.000Z']

/** @type {() => Promise<User>} */
async function signUp() {
  const { token } = await create('/users', { name: randomUUID() })
  return (route, body) => send(route, body, { Authorization: `Bearer ${token}` })
}

/** @type {(user: User, fields?: object) => Promise<any>} */
const shorten = (user, fields = {}) => answers(201, user('POST /links', { url, ...fields }))

/** @type {(code: string, headers?: Record<string, string>) => Request} */
const visit = (code, headers) => send(`GET /r/${code}`, undefined, headers)

test('a user gets an id and a token', async () => {
  const { id, name, token } = await create('/users', { name: 'First' })
  assert.deepEqual([typeof id, name, typeof token], ['string', 'First', 'string'])
})

test('a name is taken in any letter case', async () => {
  await create('/users', { name: 'Second' })
  await refuses(409, 'name_taken', send('POST /users', { name: 'sECOND' }))
})

test('a faulty user is refused', async () => {
  for (const body of [{}, { name: ' ' }, '{"name"', '[]', undefined]) await invalid(send('POST /users', body))
})

test('links need a known token', async () => {
  await refuses(401, 'unauthorized', send('POST /links', { url }))
  await refuses(401, 'unauthorized', send('GET /links', undefined, { Authorization: 'Bearer constructor' }))
})

test('a link gets a code and its defaults', async () => {
  const user = await signUp()
  const link = await shorten(user)
  has(link, { url, expiresAt: null, maxVisits: null, visits: 0 })
  assert.match(link.code, /^[A-Za-z0-9]{7}$/)
  isTime(link.createdAt)
  assert.deepEqual(await answers(200, user(`GET /links/${link.code}`)), link)
})

test('only web addresses are shortened', async () => {
  const user = await signUp()
  for (const faulty of [
    undefined,
    1,
    'example.com',
    '/page',
    'ftp://example.com',
    'javascript:void(0)',
    'http://',
  ]) {
    await invalid(user('POST /links', { url: faulty }))
  }
})

test('faulty codes and limits are refused', async () => {
  const user = await signUp()
  const faults = [
    { code: 'ab' },
    { code: 'a'.repeat(33) },
    { code: 'a b c' },
    { code: 1234 },
    { maxVisits: 0 },
    { maxVisits: 1.5 },
    { expiresAt: 'soon' },
  ]
  for (const fault of faults) await invalid(user('POST /links', { url, ...fault }))
})

test('a chosen code belongs to one link, and letter case matters', async () => {
  const [first, second] = [await signUp(), await signUp()]
  has(await shorten(first, { code: 'my_Code-1' }), { code: 'my_Code-1' })
  await refuses(409, 'code_taken', second('POST /links', { url, code: 'my_Code-1' }))
  await shorten(second, { code: 'my_code-1' })
})

test('a deleted link is gone, and its code stays taken', async () => {
  const user = await signUp()
  const { code } = await shorten(user)
  await answers(204, user(`DELETE /links/${code}`))
  await notFound(visit(code))
  await notFound(user(`GET /links/${code}`))
  await refuses(409, 'code_taken', user('POST /links', { url, code }))
})

test('users list their own links, in pages', async () => {
  const [user, other] = [await signUp(), await signUp()]
  const links = [await shorten(user), await shorten(other), await shorten(user)]
  has(await answers(200, user('GET /links')), { items: [links[0], links[2]], total: 2 })
  has(await answers(200, user('GET /links?limit=1&offset=1')), { items: [links[2]], total: 2 })
  await invalid(user('GET /links?limit=101'))
})

test('the link of another user is forbidden', async () => {
  const [{ code }, other] = [await shorten(await signUp()), await signUp()]
  for (const route of [`GET /links/${code}`, `GET /links/${code}/stats`, `DELETE /links/${code}`]) {
    await refuses(403, 'forbidden', other(route))
  }
  await refuses(403, 'forbidden', other(`PATCH /links/${code}`, { url }))
})

test('a visit redirects and is counted', async () => {
  const user = await signUp()
  const { code } = await shorten(user, { expiresAt: FUTURE })
  const { status, headers } = await visit(code)
  assert.deepEqual([status, headers.get('location')], [302, url])
  has(await answers(200, user(`GET /links/${code}`)), { visits: 1 })
})

test('an expired link counts no visit, and can be renewed', async () => {
  const user = await signUp()
  const { code } = await shorten(user, { expiresAt: PAST })
  await refuses(410, 'expired', visit(code))
  has(await answers(200, user(`PATCH /links/${code}`, { expiresAt: null })), { expiresAt: null, visits: 0 })
  await answers(302, visit(code))
})

test('visits at the same time stay within the limit', async () => {
  const user = await signUp()
  const { code } = await shorten(user, { maxVisits: 2 })
  assert.deepEqual(await statusesAtOnce(4, () => visit(code)), [302, 302, 410, 410])
  await refuses(410, 'exhausted', visit(code))
  has(await answers(200, user(`PATCH /links/${code}`, { expiresAt: PAST })), { visits: 2, maxVisits: 2 })
  await refuses(410, 'expired', visit(code))
})

test('a change keeps the code and the count', async () => {
  const user = await signUp()
  const { code } = await shorten(user)
  const change = { url: 'http://example.org/new', code: 'other', visits: 9 }
  has(await answers(200, user(`PATCH /links/${code}`, change)), { url: change.url, code, visits: 0 })
  assert.equal((await visit(code)).headers.get('location'), change.url)
})

test('a faulty change changes nothing', async () => {
  const user = await signUp()
  const link = await shorten(user)
  await invalid(user(`PATCH /links/${link.code}`, { url: 'https://example.org/', maxVisits: -1 }))
  await invalid(user(`PATCH /links/${link.code}`, { url: null }))
  assert.deepEqual(await answers(200, user(`GET /links/${link.code}`)), link)
})

test('referrers are ranked by visits, then by name', async () => {
  const user = await signUp()
  const { code } = await shorten(user)
  for (const Referer of [
    'https://z.example/a',
    'http://z.example:81/b',
    'https://b.example/',
    'https://a.example/',
  ]) {
    await visit(code, { Referer })
  }
  const referrers = [
    { host: 'z.example', visits: 2 },
    { host: 'a.example', visits: 1 },
    { host: 'b.example', visits: 1 },
  ]
  has(await answers(200, user(`GET /links/${code}/stats`)), { visits: 4, referrers })
})

test('a visit without a readable referrer is direct', async () => {
  const user = await signUp()
  const { code } = await shorten(user)
  await visit(code)
  await visit(code, { Referer: 'nonsense' })
  has(await answers(200, user(`GET /links/${code}/stats`)), { referrers: [{ host: 'direct', visits: 2 }] })
})
