import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Coupons } from '../src/coupons.js'
import { Orders } from '../src/orders.js'
import { Product, Products } from '../src/products.js'

function shop(): { orders: Orders; product: Product } {
  const [products, coupons] = [new Products(), new Coupons()]
  const product = products.add(new Product('A', 'a', 100))
  product.move({ reason: 'adjustment', change: 3, orderId: null })
  coupons.add('THIRD', 33, 1)
  return { orders: new Orders(products, coupons), product }
}

test('an order for too much reserves nothing', () => {
  const { orders, product } = shop()
  assert.throws(() => orders.place(new Map([['A', 4]])), { code: 'insufficient_stock' })
  assert.equal(product.reserved, 0)
})

test('a return refunds its share of the total', () => {
  const { orders, product } = shop()
  const { id } = orders.place(new Map([['A', 3]]), 'THIRD')
  orders.ship(orders.pay(id).id)
  assert.equal(orders.takeBack(id, new Map([['A', 1]])).refunded, 67)
  assert.equal(product.onHand, 1)
})
