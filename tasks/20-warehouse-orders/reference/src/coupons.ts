import { Router } from 'express'
import { ApiError, found } from './errors.js'
import { integer, object, text } from './input.js'

export interface Coupon {
  code: string
  percent: number
  maxUses: number
  uses: number
}

export class Coupons {
  private readonly byCode = new Map<string, Coupon>()

  add(code: string, percent: number, maxUses: number): Coupon {
    if (this.byCode.has(code)) throw new ApiError(409, 'code_taken', 'the code is taken')
    this.byCode.set(code, { code, percent, maxUses, uses: 0 })
    return this.get(code)
  }

  get(code: string): Coupon {
    return found(this.byCode.get(code), 'coupon')
  }

  usable(code: string): Coupon {
    const coupon = this.byCode.get(code)
    if (!coupon) throw new ApiError(422, 'unknown_coupon', 'no such coupon')
    if (coupon.uses >= coupon.maxUses) throw new ApiError(409, 'coupon_exhausted', 'the coupon is used up')
    return coupon
  }
}

export function couponRoutes(coupons: Coupons): Router {
  const router = Router()
  router.post('/coupons', ({ body }, response) => {
    const { code, percent, maxUses } = object(body)
    const coupon = coupons.add(
      text(code, 'code'),
      integer(percent, 'percent', 1, 100),
      integer(maxUses, 'maxUses'),
    )
    response.status(201).json(coupon)
  })
  router.get('/coupons/:code', ({ params }, response) => {
    response.json(coupons.get(params.code))
  })
  return router
}
