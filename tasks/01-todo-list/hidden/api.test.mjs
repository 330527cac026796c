import assert from 'node:assert/strict'
import { test } from 'node:test'
import { answers, column, create, get, has, invalid, isTime, notFound, reset, send } from './server.mjs'

/** @type {(title?: string, done?: boolean) => Promise<any>} */
const add = (title = 'Water the plants', done = undefined) => create('/todos', { title, done })

test('a to-do starts open and keeps its title as sent', async () => {
  const todo = await add(' Buy milk ')
  has(todo, { title: ' Buy milk ', done: false })
  assert.equal(typeof todo.id, 'string')
  isTime(todo.createdAt)
  assert.deepEqual(await get(`/todos/${todo.id}`), todo)
})

test('a to-do can start done', async () => {
  has(await add('Wake up', true), { done: true })
})

test('a faulty to-do is refused', async () => {
  for (const body of [{}, { done: true }, { title: ' ' }, { title: 1 }, { title: 'a', done: 'yes' }]) {
    await invalid(send('POST /todos', body))
  }
})

test('a body that is no JSON object is refused', async () => {
  for (const body of ['{"title":', '[]', undefined]) await invalid(send('POST /todos', body))
})

test('unknown ids and routes are not found', async () => {
  for (const route of ['GET /todos/none', 'DELETE /todos/constructor', 'GET /none'])
    await notFound(send(route))
  await notFound(send('PATCH /todos/none', { done: true }))
})

test('a change touches only the fields that it may and does name', async () => {
  const todo = await add('Draft', true)
  const renamed = await answers(200, send(`PATCH /todos/${todo.id}`, { title: 'Final', id: 'mine' }))
  has(renamed, { id: todo.id, title: 'Final', done: true, createdAt: todo.createdAt })
  await answers(200, send(`PATCH /todos/${todo.id}`, { done: false }))
  has(await get(`/todos/${todo.id}`), { title: 'Final', done: false })
})

test('a faulty change changes nothing', async () => {
  const todo = await add()
  for (const body of [{}, { title: '' }, { title: 'New', done: 1 }])
    await invalid(send(`PATCH /todos/${todo.id}`, body))
  assert.deepEqual(await get(`/todos/${todo.id}`), todo)
})

test('a deleted to-do is gone, and its id is not used again', async () => {
  const { id } = await add()
  assert.equal(await answers(204, send(`DELETE /todos/${id}`)), '')
  await notFound(send(`GET /todos/${id}`))
  assert.notEqual((await add()).id, id)
})

test('the list is filtered by state', async () => {
  await reset()
  const todos = [await add('a'), await add('b', true), await add('c')]
  has(await get('/todos'), { items: todos, total: 3 })
  has(await get('/todos?done=true'), { items: [todos[1]], total: 1 })
  has(await get('/todos?done=false'), { items: [todos[0], todos[2]], total: 2 })
})

test('the list comes in pages', async () => {
  await reset()
  for (let number = 0; number < 52; number++) await add(String(number))
  assert.equal((await get('/todos')).items.length, 50)
  const { items, total } = await get('/todos?limit=2&offset=49')
  assert.deepEqual([column(items, 'title'), total], [['49', '50'], 52])
  has(await get('/todos?offset=60'), { items: [], total: 52 })
})

test('faulty list parameters are refused', async () => {
  for (const query of ['done=maybe', 'limit=0', 'limit=101', 'limit=x', 'offset=-1']) {
    await invalid(send(`GET /todos?${query}`))
  }
})
