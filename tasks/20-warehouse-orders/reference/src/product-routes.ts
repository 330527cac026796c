import { Router } from 'express'
import { invalid } from './errors.js'
import { integer, object, text } from './input.js'
import { page } from './page.js'
import { LARGEST, Product, type Products } from './products.js'

export function productRoutes(products: Products): Router {
  const cents = (price: unknown): number => integer(price, 'price', 0, LARGEST)
  const router = Router()
  router.post('/products', ({ body }, response) => {
    const { sku, name, price } = object(body)
    const product = new Product(text(sku, 'sku', /^[A-Z0-9-]{1,32}$/), text(name, 'name'), cents(price))
    response.status(201).json(products.add(product))
  })
  router.get('/products', ({ query }, response) => {
    response.json(page([...products.bySku.values()], query))
  })
  router.get('/products/:sku', ({ params }, response) => {
    response.json(products.get(params.sku))
  })
  router.patch('/products/:sku', ({ params, body }, response) => {
    const product = products.get(params.sku)
    const { version, name = product.name, price = product.price } = object(body)
    product.revise(integer(version, 'version'), text(name, 'name'), cents(price))
    response.json(product)
  })
  router.post('/products/:sku/stock', ({ params, body }, response) => {
    const product = products.get(params.sku)
    const change = integer(object(body).change, 'change', -LARGEST, LARGEST)
    if (change === 0) throw invalid('change must not be 0')
    product.move({ reason: 'adjustment', change, orderId: null })
    response.json(product)
  })
  router.get('/products/:sku/movements', ({ params, query }, response) => {
    response.json(page(products.get(params.sku).movements, query))
  })
  return router
}
