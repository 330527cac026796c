import { Router } from 'express'
import { invalid } from './errors.js'
import { integer, object, text } from './input.js'
import type { Ledger, Order } from './ledger.js'
import { CURRENCIES } from './money.js'
import { page } from './page.js'

function readOrder(body: unknown): Order {
  const { from, to, amount } = object(body)
  if (from === to) throw invalid('from and to must be two accounts')
  return { from: text(from, 'from'), to: text(to, 'to'), amount: integer(amount, 'amount') }
}

export function transferRoutes(ledger: Ledger): Router {
  const router = Router()
  router.post('/transfers', (request, response) => {
    const key = text(request.get('Idempotency-Key'), 'Idempotency-Key', /^.{1,128}$/)
    const order = readOrder(request.body)
    const earlier = ledger.replay(key, order)
    response.status(earlier ? 200 : 201).json(earlier ?? ledger.transfer(key, order))
  })
  router.get('/transfers', ({ query }, response) => {
    const { account } = query
    const matches = ledger.list().filter(({ from, to }) => !account || account === from || account === to)
    response.json(page(matches, query))
  })
  router.get('/transfers/:id', ({ params }, response) => {
    response.json(ledger.get(params.id))
  })
  router.post('/transfers/:id/reverse', ({ params }, response) => {
    response.status(201).json(ledger.reverse(params.id))
  })
  router.get('/trial-balance', (_request, response) => {
    const currencies = Object.fromEntries(CURRENCIES.map((code) => [code, { debits: 0, credits: 0 }]))
    for (const { currency, direction, amount } of ledger.list().flatMap(({ entries }) => entries)) {
      currencies[currency][`${direction}s`] += amount
    }
    const balanced = Object.values(currencies).every(({ debits, credits }) => debits === credits)
    response.json({ balanced, currencies })
  })
  return router
}
