import express, { type Express } from 'express'
import { Coupons, couponRoutes } from './coupons.js'
import { sendError, unknownRoute } from './errors.js'
import { orderRoutes } from './order-routes.js'
import { Orders } from './orders.js'
import { productRoutes } from './product-routes.js'
import { Products } from './products.js'

export function createApp(): Express {
  const app = express()
  app.use(express.json())

  app.get('/health', (_request, response) => {
    response.json({ status: 'ok' })
  })

  const [products, coupons] = [new Products(), new Coupons()]
  app.use(productRoutes(products), couponRoutes(coupons), orderRoutes(new Orders(products, coupons)))
  app.use(unknownRoute, sendError)

  return app
}
