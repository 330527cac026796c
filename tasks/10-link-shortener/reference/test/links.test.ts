import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Links } from '../src/links.js'
import { readSettings } from '../src/settings.js'

const url = 'https://example.com/'

test('a link is used up after its last visit', () => {
  const links = new Links()
  const { code } = links.add('owner', readSettings({ url, maxVisits: 1 }))
  assert.equal(links.visit(code), url)
  assert.throws(() => links.visit(code), { code: 'exhausted' })
})

test('the code of a removed link stays taken', () => {
  const links = new Links()
  links.remove('owner', links.add('owner', readSettings({ url }), 'abc').code)
  assert.throws(() => links.add('other', readSettings({ url }), 'abc'), { code: 'code_taken' })
})
