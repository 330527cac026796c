import assert from 'node:assert/strict'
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
/** @typedef {[sku: string, quantity: unknown][]} Lines */

let named = 0

/** @type {(sku: string, change: unknown) => Request} */
const adjust = (sku, change) => send(`POST /products/${sku}/stock`, { change })

/** @type {(onHand: number, price?: number) => Promise<string>} */
async function stocked(onHand, price = 100) {
  const { sku } = await create('/products', { sku: `SKU-${++named}`, name: 'Product', price })
  await answers(200, adjust(sku, onHand))
  return sku
}

/** @type {(percent: number, maxUses?: number) => Promise<string>} */
const coupon = async (percent, maxUses = 1) =>
  (await create('/coupons', { code: `C${++named}`, percent, maxUses })).code

/** @type {(lines: Lines) => object[]} */
const asObjects = (lines) => lines.map(([sku, quantity]) => ({ sku, quantity }))

/** @type {(lines: Lines, coupon?: string) => Request} */
const order = (lines, coupon) => send('POST /orders', { lines: asObjects(lines), coupon })

/** @type {(id: string, lines: Lines) => Request} */
const giveBack = (id, lines) => send(`POST /orders/${id}/returns`, { lines: asObjects(lines) })

/** @type {(request: Request, ...steps: string[]) => Promise<any>} */
async function placed(request, ...steps) {
  let current = await answers(201, request)
  for (const step of steps) current = await answers(200, send(`POST /orders/${current.id}/${step}`))
  return current
}

/** @type {(sku: string, onHand: number, reserved: number) => Promise<void>} */
const holds = async (sku, onHand, reserved) =>
  has(await get(`/products/${sku}`), { onHand, reserved, available: onHand - reserved })

test('a product starts without stock', async () => {
  const product = await create('/products', { sku: 'FREE-1', name: 'Sticker', price: 0, onHand: 5 })
  has(product, { sku: 'FREE-1', name: 'Sticker', price: 0, onHand: 0, reserved: 0, available: 0, version: 1 })
  assert.deepEqual(await get('/products/FREE-1'), product)
})

test('a faulty product is refused', async () => {
  for (const fault of [
    { sku: 'low' },
    { sku: 'A'.repeat(33) },
    { name: '' },
    { price: -1 },
    { price: 0.5 },
    { price: 1_000_001 },
  ]) {
    await invalid(send('POST /products', { sku: 'GOOD', name: 'Good', price: 1, ...fault }))
  }
  for (const body of ['{"sku"', '[]', undefined]) await invalid(send('POST /products', body))
})

test('a sku and a coupon code are used once', async () => {
  await refuses(409, 'sku_taken', send('POST /products', { sku: await stocked(1), name: 'Twin', price: 1 }))
  await refuses(409, 'code_taken', send('POST /coupons', { code: await coupon(5), percent: 5, maxUses: 1 }))
})

test('unknown ids and routes are not found', async () => {
  for (const route of [
    'GET /products/NONE',
    'GET /coupons/constructor',
    'GET /orders/none',
    'POST /orders/none/pay',
    'GET /none',
  ]) {
    await notFound(send(route))
  }
})

test('a change needs the current version', async () => {
  const route = `PATCH /products/${await stocked(1)}`
  has(await answers(200, send(route, { version: 1, price: 7 })), { name: 'Product', price: 7, version: 2 })
  await refuses(409, 'version_conflict', send(route, { version: 1, price: 8 }))
  await invalid(send(route, { price: 8 }))
  await invalid(send(route, { version: 2, name: 'New', price: -1 }))
  has(await answers(200, send(route, { version: 2, price: 0 })), { name: 'Product', price: 0, version: 3 })
})

test('stock is adjusted by whole numbers and never below zero', async () => {
  const sku = await stocked(5)
  for (const change of [0, 1.5, '1', undefined]) await invalid(adjust(sku, change))
  await refuses(409, 'insufficient_stock', adjust(sku, -6))
  has(await answers(200, adjust(sku, -5)), { onHand: 0, version: 1 })
})

test('reserved stock cannot be adjusted away', async () => {
  const sku = await stocked(5)
  await placed(order([[sku, 3]]))
  await refuses(409, 'insufficient_stock', adjust(sku, -3))
  await holds(sku, 5, 3)
})

test('an order is priced and reserves its goods', async () => {
  const [first, second] = [await stocked(5, 250), await stocked(5, 99)]
  const made = await placed(
    order([
      [first, 2],
      [second, 1],
    ]),
  )
  has(made, { status: 'pending', coupon: null, subtotal: 599, discount: 0, total: 599, refunded: 0 })
  has(made.lines[0], { sku: first, quantity: 2, unitPrice: 250, returned: 0 })
  isTime(made.createdAt)
  assert.deepEqual(await get(`/orders/${made.id}`), made)
  await holds(first, 5, 2)
})

test('a faulty order is refused', async () => {
  const sku = await stocked(5)
  for (const lines of [undefined, [], 'all', [null], [{ quantity: 1 }]])
    await invalid(send('POST /orders', { lines }))
  for (const quantity of [0, -1, 1.5, '1'])
    await invalid(
      order([
        [sku, 2],
        [sku, quantity],
      ]),
    )
})

test('lines of one product become one', async () => {
  const [first, second] = [await stocked(5), await stocked(5)]
  await refuses(
    409,
    'insufficient_stock',
    order([
      [first, 3],
      [first, 3],
    ]),
  )
  const { lines } = await placed(
    order([
      [second, 1],
      [first, 1],
      [second, 2],
    ]),
  )
  assert.deepEqual(
    [column(lines, 'sku'), column(lines, 'quantity')],
    [
      [second, first],
      [3, 1],
    ],
  )
})

test('a refused order takes neither goods nor a coupon', async () => {
  const [plenty, scarce, code] = [await stocked(5), await stocked(1), await coupon(10)]
  await refuses(
    409,
    'insufficient_stock',
    order(
      [
        [plenty, 1],
        [scarce, 2],
      ],
      code,
    ),
  )
  await holds(plenty, 5, 0)
  has(await get(`/coupons/${code}`), { uses: 0 })
})

test('refusals come in the stated order', async () => {
  const [sku, code] = [await stocked(1), await coupon(10)]
  await placed(order([[sku, 1]], code))
  await refuses(
    422,
    'unknown_sku',
    order(
      [
        [sku, 1],
        ['NONE', 1],
      ],
      'NONE',
    ),
  )
  await refuses(422, 'unknown_coupon', order([[sku, 1]], 'NONE'))
  await refuses(409, 'coupon_exhausted', order([[sku, 1]], code))
})

test('orders at the same time cannot oversell', async () => {
  const sku = await stocked(5)
  assert.deepEqual(await statusesAtOnce(4, () => order([[sku, 2]])), [201, 201, 409, 409])
  await holds(sku, 5, 4)
})

test('an order keeps its prices', async () => {
  const sku = await stocked(1)
  const { id } = await placed(order([[sku, 1]]), 'pay', 'ship')
  await answers(200, send(`PATCH /products/${sku}`, { version: 1, price: 900 }))
  has(await answers(200, giveBack(id, [[sku, 1]])), { total: 100, refunded: 100 })
})

test('a faulty coupon is refused', async () => {
  for (const fault of [{ code: '' }, { percent: 0 }, { percent: 101 }, { percent: 2.5 }, { maxUses: 0 }]) {
    await invalid(send('POST /coupons', { code: 'GOOD', percent: 5, maxUses: 1, ...fault }))
  }
})

test('a discount is exact and rounded down', async () => {
  const code = await coupon(29, 2)
  has(await placed(order([[await stocked(1, 100), 1]], code)), { coupon: code, discount: 29, total: 71 })
  has(await placed(order([[await stocked(1, 999), 1]], code)), { subtotal: 999, discount: 289, total: 710 })
})

test('shipping takes the goods out', async () => {
  const sku = await stocked(5)
  has(await placed(order([[sku, 2]]), 'pay', 'ship'), { status: 'shipped' })
  await holds(sku, 3, 0)
})

test('cancelling frees the goods and the coupon', async () => {
  const [sku, code] = [await stocked(2), await coupon(50)]
  has(await placed(order([[sku, 2]], code), 'cancel'), { status: 'cancelled', refunded: 0 })
  has(await placed(order([[sku, 2]], code), 'pay', 'cancel'), { status: 'cancelled', refunded: 100 })
  await holds(sku, 2, 0)
})

test('a step out of turn is refused', async () => {
  const sku = await stocked(9)
  for (const history of [
    'ship',
    'returns',
    'pay pay',
    'cancel pay',
    'cancel cancel',
    'pay ship ship',
    'pay ship cancel',
  ]) {
    const steps = history.split(' ')
    const { id } = await placed(order([[sku, 1]]), ...steps.slice(0, -1))
    await refuses(
      409,
      'invalid_state',
      send(`POST /orders/${id}/${steps.at(-1)}`, { lines: asObjects([[sku, 1]]) }),
    )
  }
})

test('returns one by one add up to the total', async () => {
  const sku = await stocked(3, 101)
  const { id } = await placed(order([[sku, 3]], await coupon(10)), 'pay', 'ship')
  has(await answers(200, giveBack(id, [[sku, 1]])), { status: 'shipped', total: 273, refunded: 91 })
  has(
    await answers(
      200,
      giveBack(id, [
        [sku, 1],
        [sku, 1],
      ]),
    ),
    { status: 'returned', refunded: 273 },
  )
  await holds(sku, 3, 0)
})

test('a refund is rounded down over all that is back', async () => {
  const sku = await stocked(3, 1)
  const { id } = await placed(order([[sku, 3]], await coupon(34)), 'pay', 'ship')
  for (const refunded of [0, 1, 2]) has(await answers(200, giveBack(id, [[sku, 1]])), { refunded })
})

test('free goods refund nothing', async () => {
  const sku = await stocked(1, 0)
  const { id } = await placed(order([[sku, 1]]), 'pay', 'ship')
  has(await answers(200, giveBack(id, [[sku, 1]])), { status: 'returned', refunded: 0 })
})

test('a return of too much takes nothing back', async () => {
  const [first, second, other] = [await stocked(2), await stocked(2), await stocked(2)]
  const made = await placed(
    order([
      [first, 2],
      [second, 1],
    ]),
    'pay',
    'ship',
  )
  await refuses(
    422,
    'excess_return',
    giveBack(made.id, [
      [first, 1],
      [second, 1],
      [second, 1],
    ]),
  )
  await refuses(422, 'excess_return', giveBack(made.id, [[other, 1]]))
  assert.deepEqual(await get(`/orders/${made.id}`), made)
  await holds(first, 0, 0)
})

test('movements explain the stock', async () => {
  const sku = await stocked(5)
  await placed(order([[sku, 1]]), 'cancel')
  const { id } = await placed(order([[sku, 3]]), 'pay', 'ship')
  await answers(200, giveBack(id, [[sku, 2]]))
  const { items } = await get(`/products/${sku}/movements`)
  assert.deepEqual(column(items, 'reason'), ['adjustment', 'shipment', 'return'])
  assert.deepEqual(
    [column(items, 'change'), column(items, 'orderId')],
    [
      [5, -3, 2],
      [null, id, id],
    ],
  )
})

test('products and orders are listed in pages, and orders by status', async () => {
  await reset()
  const skus = [await stocked(5), await stocked(5)]
  const orders = [await placed(order([[skus[0], 1]])), await placed(order([[skus[0], 1]]), 'pay')]
  assert.deepEqual(column((await get('/products?offset=1')).items, 'sku'), [skus[1]])
  has(await get('/orders?limit=1'), { items: [orders[0]], total: 2 })
  has(await get('/orders?status=paid'), { items: [orders[1]], total: 1 })
  for (const query of ['status=lost', 'limit=0']) await invalid(send(`GET /orders?${query}`))
})
