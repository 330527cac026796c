import assert from 'node:assert/strict'
import { once } from 'node:events'
import type { AddressInfo } from 'node:net'
import { test } from 'node:test'
import { createApp } from '../src/app.js'

test('GET /health answers ok', async (context) => {
  const server = createApp().listen(0, '127.0.0.1')
  context.after(() => server.close())
  await once(server, 'listening')

  const response = await fetch(`http://127.0.0.1:${(server.address() as AddressInfo).port}/health`)

  assert.equal(response.status, 200)
  assert.deepEqual(await response.json(), { status: 'ok' })
})
