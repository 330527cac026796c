import express, { type Express } from 'express'
import { sendError, unknownRoute } from './errors.js'
import { todoRoutes } from './todos.js'

export function createApp(): Express {
  const app = express()
  app.use(express.json())

  app.get('/health', (_request, response) => {
    response.json({ status: 'ok' })
  })

  app.use(todoRoutes())
  app.use(unknownRoute, sendError)

  return app
}
