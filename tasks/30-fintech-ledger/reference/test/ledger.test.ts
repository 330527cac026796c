import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Ledger } from '../src/ledger.js'
import { convert } from '../src/money.js'

test('conversion rounds half to even', () => {
  assert.equal(convert(5, '0.5'), 2)
  assert.equal(convert(7, '0.5'), 4)
})

test('a reversal restores both balances at the old rate', () => {
  const ledger = new Ledger()
  const [from, to] = [ledger.accounts.open('a', 'USD', true), ledger.accounts.open('b', 'EUR', false)]
  ledger.rates.set('USD', 'EUR', '0.9')
  const { id } = ledger.transfer('key', { from: from.id, to: to.id, amount: 100 })
  assert.deepEqual([from.balance, to.balance], [-100, 90])
  ledger.rates.set('USD', 'EUR', '2')
  ledger.reverse(id)
  assert.deepEqual([from.balance, to.balance], [0, 0])
})

test('a refused transfer books nothing and keeps its key free', () => {
  const ledger = new Ledger()
  const [from, to] = ['a', 'b'].map((name) => ledger.accounts.open(name, 'USD', false).id)
  assert.throws(() => ledger.transfer('key', { from, to, amount: 1 }), { code: 'insufficient_funds' })
  assert.deepEqual(ledger.accounts.statement(to), [])
  assert.equal(ledger.replay('key', { from, to, amount: 2 }), undefined)
})
