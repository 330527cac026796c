import express, { type Express } from 'express'
import { accountRoutes } from './account-routes.js'
import { auditRoutes } from './audit.js'
import { sendError, unknownRoute } from './errors.js'
import { Ledger } from './ledger.js'
import { rateRoutes } from './rates.js'
import { transferRoutes } from './transfer-routes.js'

export function createApp(): Express {
  const app = express()
  app.use(express.json())

  app.get('/health', (_request, response) => {
    response.json({ status: 'ok' })
  })

  const ledger = new Ledger()
  app.use(accountRoutes(ledger.accounts), rateRoutes(ledger.rates))
  app.use(transferRoutes(ledger), auditRoutes(ledger.audit))
  app.use(unknownRoute, sendError)

  return app
}
