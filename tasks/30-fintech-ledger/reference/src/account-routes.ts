import { Router } from 'express'
import type { Accounts } from './accounts.js'
import { object, oneOf, optional, text } from './input.js'
import { currency } from './money.js'
import { page } from './page.js'

export function accountRoutes(accounts: Accounts): Router {
  const router = Router()
  router.post('/accounts', ({ body }, response) => {
    const { name, currency: code, allowNegative = false } = object(body)
    const mayOverdraw = oneOf(allowNegative, 'allowNegative', [true, false])
    response.status(201).json(accounts.open(text(name, 'name'), currency(code), mayOverdraw))
  })
  router.get('/accounts', ({ query }, response) => {
    const wanted = optional(query.currency, currency)
    const matches = accounts.list().filter((account) => !wanted || account.currency === wanted)
    response.json(page(matches, query))
  })
  router.get('/accounts/:id', ({ params }, response) => {
    response.json(accounts.get(params.id))
  })
  router.get('/accounts/:id/entries', ({ params, query }, response) => {
    response.json(page(accounts.statement(params.id), query))
  })
  router.post('/accounts/:id/freeze', ({ params }, response) => {
    response.json(accounts.setStatus(params.id, 'frozen'))
  })
  router.post('/accounts/:id/unfreeze', ({ params }, response) => {
    response.json(accounts.setStatus(params.id, 'active'))
  })
  return router
}
