import { randomUUID } from 'node:crypto'
import { Router } from 'express'
import { changed, type Editable } from './changes.js'
import { found } from './errors.js'
import { oneOf, optional } from './input.js'
import { page } from './page.js'

interface Todo extends Editable {
  id: string
  createdAt: string
}

export function todoRoutes(): Router {
  const todos = new Map<string, Todo>()
  const find = (id: string): Todo => found(todos.get(id), 'to-do')
  const router = Router()
  router.post('/todos', ({ body }, response) => {
    const todo = { id: randomUUID(), ...changed({ done: false }, body), createdAt: new Date().toISOString() }
    todos.set(todo.id, todo)
    response.status(201).json(todo)
  })
  router.get('/todos', ({ query }, response) => {
    const wanted = optional(query.done, (done) => oneOf(done, 'done', ['true', 'false']))
    const matches = [...todos.values()].filter(({ done }) => !wanted || String(done) === wanted)
    response.json(page(matches, query))
  })
  router.get('/todos/:id', ({ params }, response) => {
    response.json(find(params.id))
  })
  router.patch('/todos/:id', ({ params, body }, response) => {
    const todo = find(params.id)
    response.json(Object.assign(todo, changed(todo, body)))
  })
  router.delete('/todos/:id', ({ params }, response) => {
    todos.delete(find(params.id).id)
    response.status(204).end()
  })
  return router
}
