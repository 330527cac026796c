// Starts the server in the working directory, and talks to it over HTTP only.

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { after } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'

/** @typedef {{ status: number, headers: Headers, body: any }} Reply */
/** @typedef {{ child: import('node:child_process').ChildProcess, url: string }} Server */

// Generous, since a busy machine must not cost a run its score.
const START_MS = 60_000
const REPLY_MS = 20_000

/** @type {Promise<Server> | undefined} */
let running

/** @returns {Promise<number>} */
async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = /** @type {import('node:net').AddressInfo} */ (probe.address())
  await once(probe.close(), 'close')
  return port
}

/** @returns {Promise<Server>} */
async function start() {
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  const env = { ...process.env, PORT: String(port) }
  const child = spawn(process.execPath, ['dist/src/server.js'], {
    env,
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const deadline = Date.now() + START_MS
  while (child.exitCode === null && Date.now() < deadline) {
    try {
      await fetch(`${url}/health`, { signal: AbortSignal.timeout(REPLY_MS) })
      return { child, url }
    } catch {
      await sleep(100)
    }
  }
  child.kill('SIGKILL')
  throw new Error('the server did not start')
}

/**
 * Ends the server, so that the next request meets an empty one. One that never started is not tried again.
 * @returns {Promise<void>}
 */
export async function reset() {
  const server = await running?.catch(() => undefined)
  if (!server) return
  running = undefined
  server.child.kill('SIGKILL')
}

after(reset)

/**
 * @param {string} route such as `GET /health`
 * @param {unknown} [body] sent as JSON, unless it is a string
 * @param {Record<string, string>} [headers]
 * @returns {Promise<Reply>}
 */
export async function send(route, body, headers = {}) {
  const [method, path] = route.split(' ')
  // Another program may take the port between the probe and the start.
  running ??= start().catch(start)
  const { url } = await running
  try {
    const response = await fetch(url + path, {
      method,
      headers: body === undefined ? headers : { 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(REPLY_MS),
    })
    const text = await response.text()
    const isJson = response.headers.get('content-type')?.includes('json') && text !== ''
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text }
  } catch (error) {
    // A crash or a hang costs this test, and not those after it.
    await reset()
    throw error
  }
}

/**
 * @param {number} status
 * @param {Promise<Reply>} request
 * @returns {Promise<any>} the body
 */
export async function answers(status, request) {
  const reply = await request
  assert.equal(reply.status, status, `got ${reply.status} ${JSON.stringify(reply.body)}`)
  return reply.body
}

/** @type {(path: string) => Promise<any>} */
export const get = (path) => answers(200, send(`GET ${path}`))

/** @type {(path: string, body: unknown) => Promise<any>} */
export const create = (path, body) => answers(201, send(`POST ${path}`, body))

/** @type {(status: number, code: string, request: Promise<Reply>) => Promise<void>} */
export async function refuses(status, code, request) {
  const { error } = await answers(status, request)
  assert.equal(error?.code, code)
  assert.equal(typeof error.message, 'string')
}

/** @type {(request: Promise<Reply>) => Promise<void>} */
export const invalid = (request) => refuses(400, 'invalid_request', request)

/** @type {(request: Promise<Reply>) => Promise<void>} */
export const notFound = (request) => refuses(404, 'not_found', request)

/**
 * Further fields are allowed.
 * @type {(actual: Record<string, unknown>, expected: Record<string, unknown>) => void}
 */
export function has(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]])), expected)
}

/** @type {(time: string) => void} */
export const isTime = (time) => assert.equal(new Date(time).toISOString(), time)

/** @type {(items: Record<string, unknown>[], field: string) => unknown[]} */
export const column = (items, field) => items.map((item) => item[field])

/** @type {(count: number, request: () => Promise<Reply>) => Promise<number[]>} */
export async function statusesAtOnce(count, request) {
  const replies = await Promise.all(Array.from({ length: count }, request))
  return replies.map(({ status }) => status).sort()
}
