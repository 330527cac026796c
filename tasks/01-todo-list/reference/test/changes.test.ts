import assert from 'node:assert/strict'
import { test } from 'node:test'
import { changed } from '../src/changes.js'

test('a change keeps the fields that it does not name', () => {
  assert.deepEqual(changed({ title: 'a', done: false }, { done: true }), { title: 'a', done: true })
})

test('an empty change is refused', () => {
  assert.throws(() => changed({ title: 'a', done: false }, {}), { code: 'invalid_request' })
})
