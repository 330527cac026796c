import { randomUUID } from 'node:crypto'
import { type Request, Router } from 'express'
import { ApiError } from './errors.js'
import { object, text } from './input.js'

export interface User {
  id: string
  name: string
  token: string
}

export class Users {
  private readonly byHeader = new Map<string | undefined, User>()
  private readonly names = new Set<string>()

  register(name: string): User {
    if (this.names.has(name.toLowerCase())) throw new ApiError(409, 'name_taken', 'the name is taken')
    const user = { id: randomUUID(), name, token: randomUUID() }
    this.names.add(name.toLowerCase())
    this.byHeader.set(`Bearer ${user.token}`, user)
    return user
  }

  idOf({ headers }: Pick<Request, 'headers'>): string {
    const user = this.byHeader.get(headers.authorization)
    if (!user) throw new ApiError(401, 'unauthorized', 'a known token is required')
    return user.id
  }
}

export function userRoutes(users: Users): Router {
  const router = Router()
  router.post('/users', ({ body }, response) => {
    response.status(201).json(users.register(text(object(body).name, 'name')))
  })
  return router
}
