import express, { type Express } from 'express'
import { sendError, unknownRoute } from './errors.js'
import { linkRoutes } from './link-routes.js'
import { Links } from './links.js'
import { Users, userRoutes } from './users.js'

export function createApp(): Express {
  const app = express()
  app.use(express.json())

  app.get('/health', (_request, response) => {
    response.json({ status: 'ok' })
  })

  const users = new Users()
  app.use(userRoutes(users), linkRoutes(new Links(), users))
  app.use(unknownRoute, sendError)

  return app
}
