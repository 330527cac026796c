import { Router } from 'express'
import type { Audit } from './audit.js'
import { found, invalid } from './errors.js'
import { object, text } from './input.js'
import { type Currency, currency } from './money.js'

export class Rates {
  private readonly byPair = new Map<string, string>()

  constructor(private readonly audit: Audit) {}

  get(from: string, to: string): string | undefined {
    return this.byPair.get(`${from}/${to}`)
  }

  set(from: Currency, to: Currency, rate: string): void {
    if (from === to) throw invalid('the currencies must differ')
    if (Number(rate) === 0) throw invalid('rate must be above 0')
    this.byPair.set(`${from}/${to}`, rate)
    this.audit.append('rate.set', `${from}/${to}`)
  }
}

export function rateRoutes(rates: Rates): Router {
  const router = Router()
  router.put('/rates/:from/:to', ({ params: { from, to }, body }, response) => {
    const rate = text(object(body).rate, 'rate', /^\d{1,9}(\.\d{1,8})?$/)
    rates.set(currency(from), currency(to), rate)
    response.json({ from, to, rate })
  })
  router.get('/rates/:from/:to', ({ params: { from, to } }, response) => {
    response.json({ from, to, rate: found(rates.get(from, to), 'rate') })
  })
  return router
}
