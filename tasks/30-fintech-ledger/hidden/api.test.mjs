import assert from 'node:assert/strict'
import { createHash, randomUUID } from 'node:crypto'
import { test } from 'node:test'
import {
  answers,
  column,
  create,
  get,
  has,
  invalid,
  isTime,
  notFound,
  refuses,
  reset,
  send,
  statusesAtOnce,
} from './server.mjs'

/** @typedef {Promise<import('./server.mjs').Reply>} Request */

/** @type {(currency?: string, allowNegative?: boolean) => Promise<string>} */
const open = async (currency = 'USD', allowNegative = false) =>
  (await create('/accounts', { name: 'account', currency, allowNegative })).id

/** @type {(from: unknown, to: unknown, amount: unknown, key?: string) => Request} */
const transfer = (from, to, amount, key = randomUUID()) =>
  send('POST /transfers', { from, to, amount }, { 'Idempotency-Key': key })

/** @type {(from: string, to: string, amount: number, key?: string) => Promise<any>} */
const pay = (...order) => answers(201, transfer(...order))

/** @type {(id: string) => Request} */
const reverse = (id) => send(`POST /transfers/${id}/reverse`)

/** @type {(id: string) => Promise<any>} */
const freeze = (id) => answers(200, send(`POST /accounts/${id}/freeze`))

/** @type {(pair: string, rate: string) => Promise<any>} */
const setRate = (pair, rate) => answers(200, send(`PUT /rates/${pair}`, { rate }))

/** @type {(...ids: string[]) => Promise<number[]>} */
const balances = (...ids) => Promise.all(ids.map(async (id) => (await get(`/accounts/${id}`)).balance))

/** @type {(transfer: { entries: Record<string, unknown>[] }) => unknown[][]} */
const entries = (transfer) =>
  transfer.entries.map(({ accountId, direction, amount, currency }) => [
    accountId,
    direction,
    amount,
    currency,
  ])

/** @type {(amount: number, currencyOfEmpty?: string) => Promise<[string, string]>} */
async function fundedAndEmpty(amount, currencyOfEmpty = 'USD') {
  const funded = await open()
  await pay(await open('USD', true), funded, amount)
  return [funded, await open(currencyOfEmpty)]
}

test('an account starts active and empty', async () => {
  const account = await create('/accounts', { name: 'Cash', currency: 'GBP', balance: 5 })
  has(account, { name: 'Cash', currency: 'GBP', allowNegative: false, status: 'active', balance: 0 })
  assert.equal(typeof account.id, 'string')
  isTime(account.createdAt)
  assert.deepEqual(await get(`/accounts/${account.id}`), account)
})

test('a faulty account is refused', async () => {
  for (const fault of [
    { name: ' ' },
    { name: 1 },
    { currency: 'usd' },
    { currency: 'CHF' },
    { allowNegative: 'yes' },
  ]) {
    await invalid(send('POST /accounts', { name: 'Cash', currency: 'USD', ...fault }))
  }
})

test('a body that is no JSON object is refused', async () => {
  for (const body of ['{"name":', '[]', undefined]) await invalid(send('POST /accounts', body))
})

test('unknown ids and routes are not found', async () => {
  for (const path of [
    '/accounts/none',
    '/accounts/constructor',
    '/accounts/none/entries',
    '/transfers/none',
    '/none',
  ]) {
    await notFound(send(`GET ${path}`))
  }
  await notFound(reverse('none'))
  await notFound(send('POST /accounts/none/freeze'))
})

test('accounts are listed by currency and page, without the clearing accounts', async () => {
  await reset()
  const ids = [await open('EUR'), await open('USD'), await open('EUR'), await open('EUR')]
  assert.deepEqual(column((await get('/accounts')).items, 'id'), ids)
  const { items, total } = await get('/accounts?currency=EUR&limit=1&offset=1')
  assert.deepEqual([column(items, 'id'), total], [[ids[2]], 3])
})

test('faulty list parameters are refused', async () => {
  for (const query of ['limit=0', 'limit=101', 'limit=1.5', 'offset=-1', 'currency=CHF']) {
    await invalid(send(`GET /accounts?${query}`))
  }
})

test('clearing accounts can be read but not used', async () => {
  has(await get('/accounts/fx-JPY'), { id: 'fx-JPY', currency: 'JPY', allowNegative: true })
  const bank = await open('USD', true)
  await refuses(422, 'system_account', transfer('fx-USD', bank, 1))
  await refuses(422, 'system_account', transfer(bank, 'fx-USD', 1))
  await refuses(422, 'system_account', send('POST /accounts/fx-USD/freeze'))
})

test('a transfer debits one account and credits the other', async () => {
  const [from, to] = await fundedAndEmpty(100)
  const made = await pay(from, to, 30)
  has(made, { from, to, amount: 30, convertedAmount: 30, rate: null, reverses: null, reversedBy: null })
  assert.deepEqual(entries(made), [
    [from, 'debit', 30, 'USD'],
    [to, 'credit', 30, 'USD'],
  ])
  isTime(made.createdAt)
  assert.deepEqual(await balances(from, to), [70, 30])
  assert.deepEqual(await get(`/transfers/${made.id}`), made)
})

test('a faulty transfer is refused', async () => {
  const [from, to] = [await open('USD', true), await open()]
  for (const amount of [0, -1, 1.5, '1', null, undefined, 2 ** 53]) await invalid(transfer(from, to, amount))
  await invalid(transfer(from, from, 1))
  await invalid(transfer(from, 7, 1))
})

test('a transfer needs both accounts', async () => {
  const bank = await open('USD', true)
  await notFound(transfer(bank, 'none', 1))
  await notFound(transfer('none', bank, 1))
  assert.deepEqual(await balances(bank), [0])
})

test('an account can be emptied but not overdrawn', async () => {
  const [from, to] = await fundedAndEmpty(100)
  await refuses(422, 'insufficient_funds', transfer(from, to, 101))
  await pay(from, to, 100)
  assert.deepEqual(await balances(from, to), [0, 100])
})

test('transfers at the same time cannot overdraw', async () => {
  const [from, to] = await fundedAndEmpty(100)
  assert.deepEqual(await statusesAtOnce(6, () => transfer(from, to, 30)), [201, 201, 201, 422, 422, 422])
  assert.deepEqual(await balances(from, to), [10, 90])
})

test('a frozen account neither pays nor receives until it is unfrozen', async () => {
  const [frozen, other] = [await open('USD', true), await open('USD', true)]
  has(await freeze(frozen), { status: 'frozen' })
  await refuses(422, 'account_frozen', transfer(frozen, other, 1))
  await refuses(422, 'account_frozen', transfer(other, frozen, 1))
  has(await answers(200, send(`POST /accounts/${frozen}/unfreeze`)), { status: 'active' })
  await pay(frozen, other, 1)
})

test('refusals come in the stated order', async () => {
  const [pounds, yen, frozen] = [await open('GBP'), await open('JPY'), await open('JPY')]
  await freeze(frozen)
  await notFound(transfer('fx-GBP', 'none', 1))
  await refuses(422, 'system_account', transfer(frozen, 'fx-GBP', 1))
  await refuses(422, 'account_frozen', transfer(pounds, frozen, 1))
  await refuses(422, 'no_rate', transfer(pounds, yen, 1))
})

test('a statement shows the running balance', async () => {
  const [account, other] = await fundedAndEmpty(100)
  const { id } = await pay(account, other, 40)
  await pay(other, account, 5)
  const { items, total } = await get(`/accounts/${account}/entries`)
  assert.deepEqual([column(items, 'balanceAfter'), total], [[100, 60, 65], 3])
  has(items[1], { transferId: id, direction: 'debit', amount: 40 })
})

test('transfers are listed by account', async () => {
  const [bank, first, second] = [await open('USD', true), await open(), await open()]
  const made = [await pay(bank, first, 9), await pay(bank, second, 9), await pay(first, second, 1)]
  has(await get(`/transfers?account=${first}`), { items: [made[0], made[2]], total: 2 })
})

test('a transfer needs a key of up to 128 characters', async () => {
  const [from, to] = [await open('USD', true), await open()]
  await invalid(send('POST /transfers', { from, to, amount: 1 }))
  await invalid(transfer(from, to, 1, 'k'.repeat(129)))
  await pay(from, to, 1, 'k'.repeat(128))
})

test('a repeated request moves nothing, whatever the order of its fields', async () => {
  const [from, to] = await fundedAndEmpty(100)
  const made = await pay(from, to, 10, from)
  const again = send('POST /transfers', { note: 'again', amount: 10, to, from }, { 'Idempotency-Key': from })
  assert.deepEqual(await answers(200, again), made)
  assert.deepEqual(await balances(from, to), [90, 10])
})

test('a key cannot serve another transfer', async () => {
  const [from, to] = await fundedAndEmpty(100)
  await pay(from, to, 10, from)
  await refuses(409, 'idempotency_conflict', transfer(from, to, 11, from))
  await refuses(409, 'idempotency_conflict', transfer(to, from, 10, from))
})

test('a refused request leaves its key free', async () => {
  const [from, to] = await fundedAndEmpty(100)
  await refuses(422, 'insufficient_funds', transfer(from, to, 200, from))
  await pay(from, to, 50, from)
})

test('requests with one key at the same time make one transfer', async () => {
  const [from, to] = await fundedAndEmpty(100)
  assert.deepEqual(await statusesAtOnce(5, () => transfer(from, to, 10, from)), [200, 200, 200, 200, 201])
  assert.deepEqual(await balances(from, to), [90, 10])
})

test('a repeated request shows the transfer as it is now', async () => {
  const [from, to] = await fundedAndEmpty(100)
  const { id } = await pay(from, to, 100, from)
  const reversal = await answers(201, reverse(id))
  await freeze(from)
  has(await answers(200, transfer(from, to, 100, from)), { id, reversedBy: reversal.id })
})

test('a rate is kept as sent, in one direction', async () => {
  await setRate('EUR/GBP', '0.9')
  has(await setRate('EUR/GBP', '0.8500'), { from: 'EUR', to: 'GBP', rate: '0.8500' })
  has(await get('/rates/EUR/GBP'), { from: 'EUR', to: 'GBP', rate: '0.8500' })
  await notFound(send('GET /rates/GBP/EUR'))
})

test('a faulty rate is refused', async () => {
  for (const rate of [1.5, '0', '0.00', '-1', '1e3', '.5', '1.', '1.123456789', '1234567890']) {
    await invalid(send('PUT /rates/USD/EUR', { rate }))
  }
  for (const pair of ['USD/USD', 'USD/CHF']) await invalid(send(`PUT /rates/${pair}`, { rate: '1' }))
})

test('a conversion passes through both clearing accounts', async () => {
  await setRate('USD/EUR', '0.92')
  const [from, to] = await fundedAndEmpty(1000, 'EUR')
  const [dollars, euros] = await balances('fx-USD', 'fx-EUR')
  const made = await pay(from, to, 1000)
  has(made, { amount: 1000, convertedAmount: 920, rate: '0.92' })
  assert.deepEqual(entries(made), [
    [from, 'debit', 1000, 'USD'],
    ['fx-USD', 'credit', 1000, 'USD'],
    ['fx-EUR', 'debit', 920, 'EUR'],
    [to, 'credit', 920, 'EUR'],
  ])
  assert.deepEqual(await balances(from, to, 'fx-USD', 'fx-EUR'), [0, 920, dollars + 1000, euros - 920])
})

test('a conversion rounds half to even', async () => {
  await setRate('USD/EUR', '0.25')
  const [from, to] = await fundedAndEmpty(100, 'EUR')
  for (const [amount, convertedAmount] of [
    [10, 2],
    [14, 4],
    [9, 2],
    [11, 3],
  ]) {
    has(await pay(from, to, amount), { convertedAmount })
  }
})

test('a conversion is exact where floating point is not', async () => {
  const [from, to] = [await open('USD', true), await open('JPY')]
  await setRate('USD/JPY', '1.015')
  has(await pay(from, to, 100), { convertedAmount: 102 })
  await setRate('USD/JPY', '0.545')
  has(await pay(from, to, 100), { convertedAmount: 54 })
  await setRate('USD/JPY', '1.00000001')
  has(await pay(from, to, 4_000_000_149_999_999), { convertedAmount: 4_000_000_190_000_000 })
})

test('an amount that converts to nothing is refused', async () => {
  await setRate('USD/GBP', '0.5')
  await refuses(422, 'amount_too_small', transfer(await open(), await open('GBP'), 1))
})

test('amounts and balances stay within 2^53 - 1', async () => {
  const [bank, other, full] = [await open('EUR', true), await open('EUR', true), await open('EUR')]
  await pay(bank, full, Number.MAX_SAFE_INTEGER)
  await refuses(422, 'amount_too_large', transfer(other, full, 1))
  await refuses(422, 'amount_too_large', transfer(bank, other, 1))
  await setRate('EUR/JPY', '1000')
  await refuses(422, 'amount_too_large', transfer(other, await open('JPY'), 2 ** 50))
  assert.deepEqual(await balances(other, full), [0, Number.MAX_SAFE_INTEGER])
})

test('a reversal undoes a transfer and is linked to it', async () => {
  const [from, to] = await fundedAndEmpty(100)
  const { id } = await pay(from, to, 30)
  const reversal = await answers(201, reverse(id))
  has(reversal, { from: to, to: from, amount: 30, reverses: id, reversedBy: null })
  has(await get(`/transfers/${id}`), { reversedBy: reversal.id })
  assert.deepEqual(await balances(from, to), [100, 0])
  assert.deepEqual(column((await get(`/accounts/${to}/entries`)).items, 'direction'), ['credit', 'debit'])
})

test('a reversal keeps the original rate', async () => {
  await setRate('USD/EUR', '0.9')
  const [from, to] = await fundedAndEmpty(101, 'EUR')
  const { id } = await pay(from, to, 101)
  await setRate('USD/EUR', '2')
  const reversal = await answers(201, reverse(id))
  has(reversal, { amount: 91, convertedAmount: 101, rate: '0.9' })
  assert.deepEqual(entries(reversal), [
    [to, 'debit', 91, 'EUR'],
    ['fx-EUR', 'credit', 91, 'EUR'],
    ['fx-USD', 'debit', 101, 'USD'],
    [from, 'credit', 101, 'USD'],
  ])
  assert.deepEqual(await balances(from, to), [101, 0])
})

test('a transfer is reversed once, and a reversal never', async () => {
  const { id } = await pay(await open('USD', true), await open('USD', true), 10)
  assert.deepEqual(await statusesAtOnce(3, () => reverse(id)), [201, 409, 409])
  await refuses(409, 'already_reversed', reverse(id))
  await refuses(409, 'not_reversible', reverse((await get(`/transfers/${id}`)).reversedBy))
})

test('a reversal needs funds and active accounts', async () => {
  const [from, to] = await fundedAndEmpty(100)
  const { id } = await pay(from, to, 100)
  await pay(to, await open(), 1)
  await refuses(422, 'insufficient_funds', reverse(id))
  await freeze(from)
  await refuses(422, 'account_frozen', reverse(id))
  has(await get(`/transfers/${id}`), { reversedBy: null })
})

test('the trial balance sums every entry by currency', async () => {
  await reset()
  await setRate('USD/EUR', '0.5')
  const [from, to] = await fundedAndEmpty(100, 'EUR')
  await answers(201, reverse((await pay(from, to, 40)).id))
  const [USD, EUR, GBP, JPY] = [180, 40, 0, 0].map((sum) => ({ debits: sum, credits: sum }))
  has(await get('/trial-balance'), { balanced: true, currencies: { USD, EUR, GBP, JPY } })
})

test('the audit trail names every change in order', async () => {
  await reset()
  const [from, to] = [await open('USD', true), await open()]
  await setRate('USD/EUR', '1')
  const { id } = await pay(from, to, 1)
  await answers(201, reverse(id))
  await freeze(to)
  await answers(200, send(`POST /accounts/${to}/unfreeze`))
  const { items } = await get('/audit')
  assert.deepEqual(column(items, 'seq'), [1, 2, 3, 4, 5, 6, 7])
  assert.deepEqual(column(items, 'subject'), [from, to, 'USD/EUR', id, id, to, to])
  assert.deepEqual(column(items, 'type'), [
    'account.created',
    'account.created',
    'rate.set',
    'transfer.created',
    'transfer.reversed',
    'account.frozen',
    'account.unfrozen',
  ])
})

test('the audit trail is a chain of hashes', async () => {
  await fundedAndEmpty(1)
  const { items } = await get('/audit')
  assert.ok(items.length >= 4)
  let last = '0'.repeat(64)
  for (const { seq, type, subject, at, previousHash, hash } of items) {
    isTime(at)
    assert.equal(previousHash, last)
    assert.equal(hash, createHash('sha256').update(`${last}|${seq}|${type}|${subject}|${at}`).digest('hex'))
    last = hash
  }
})

test('what changes nothing leaves no event', async () => {
  const [from, to] = await fundedAndEmpty(10)
  await pay(from, to, 1, from)
  await freeze(to)
  const { total } = await get('/audit')
  await answers(200, transfer(from, to, 1, from))
  await refuses(422, 'account_frozen', transfer(from, to, 1))
  await freeze(to)
  await notFound(send('DELETE /audit'))
  has(await get('/audit'), { total })
})

test('the audit trail is filtered by type and subject', async () => {
  const [first, second] = [await open(), await open()]
  await Promise.all([first, second].map(freeze))
  const { items } = await get(`/audit?subject=${first}`)
  assert.deepEqual(column(items, 'type'), ['account.created', 'account.frozen'])
  has(await get(`/audit?subject=${first}&type=account.frozen`), { items: [items[1]], total: 1 })
})
