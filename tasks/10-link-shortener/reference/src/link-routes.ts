import { type Request, Router } from 'express'
import { object, optional, text } from './input.js'
import type { Links, Stored } from './links.js'
import { page } from './page.js'
import { readSettings } from './settings.js'
import type { Users } from './users.js'

export function linkRoutes(links: Links, users: Users): Router {
  const owned = (request: Request<{ code: string }>): Stored =>
    links.owned(users.idOf(request), request.params.code)
  const router = Router()
  router.post('/links', (request, response) => {
    const owner = users.idOf(request)
    const code = optional(object(request.body).code, (value) => text(value, 'code', /^[\w-]{3,32}$/))
    response.status(201).json(links.add(owner, readSettings(request.body), code))
  })
  router.get('/links', (request, response) => {
    response.json(page(links.list(users.idOf(request)), request.query))
  })
  router.get('/links/:code', (request, response) => {
    response.json(owned(request).link)
  })
  router.patch('/links/:code', (request, response) => {
    const { link } = owned(request)
    response.json(Object.assign(link, readSettings(request.body, link)))
  })
  router.delete('/links/:code', (request, response) => {
    links.remove(users.idOf(request), request.params.code)
    response.status(204).end()
  })
  router.get('/links/:code/stats', (request, response) => {
    const { link, visitsByHost } = owned(request)
    const referrers = [...visitsByHost].map(([host, visits]) => ({ host, visits }))
    referrers.sort((a, b) => b.visits - a.visits || a.host.localeCompare(b.host))
    response.json({ visits: link.visits, referrers })
  })
  router.get('/r/:code', ({ params, headers }, response) => {
    response.redirect(links.visit(params.code, headers.referer))
  })
  return router
}
