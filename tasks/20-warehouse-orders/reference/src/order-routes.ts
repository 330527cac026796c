import { Router } from 'express'
import { invalid } from './errors.js'
import { integer, object, oneOf, optional, text } from './input.js'
import { type Orders, type Quantities, STATUSES } from './orders.js'
import { page } from './page.js'
import { LARGEST } from './products.js'

function readLines(body: unknown): Quantities {
  const { lines } = object(body)
  if (!Array.isArray(lines) || lines.length === 0) throw invalid('lines must hold at least one line')
  const quantities: Quantities = new Map()
  for (const line of lines.map((line) => object(line, 'a line'))) {
    const sku = text(line.sku, 'sku')
    quantities.set(sku, (quantities.get(sku) ?? 0) + integer(line.quantity, 'quantity', 1, LARGEST))
  }
  return quantities
}

export function orderRoutes(orders: Orders): Router {
  const router = Router()
  router.post('/orders', ({ body }, response) => {
    const coupon = optional(object(body).coupon, (code) => text(code, 'coupon'))
    response.status(201).json(orders.place(readLines(body), coupon))
  })
  router.get('/orders', ({ query }, response) => {
    const wanted = optional(query.status, (status) => oneOf(status, 'status', STATUSES))
    const matches = [...orders.byId.values()].filter(({ status }) => !wanted || status === wanted)
    response.json(page(matches, query))
  })
  router.get('/orders/:id', ({ params }, response) => {
    response.json(orders.get(params.id))
  })
  for (const step of ['pay', 'ship', 'cancel'] as const) {
    router.post(`/orders/:id/${step}`, ({ params }, response) => {
      response.json(orders[step](params.id))
    })
  }
  router.post('/orders/:id/returns', ({ params, body }, response) => {
    response.json(orders.takeBack(params.id, readLines(body)))
  })
  return router
}
