import { randomUUID } from 'node:crypto'
import type { Coupons } from './coupons.js'
import { ApiError, found } from './errors.js'
import type { Products } from './products.js'

export const STATUSES = ['pending', 'paid', 'shipped', 'cancelled', 'returned'] as const
export type Status = (typeof STATUSES)[number]
export type Quantities = Map<string, number>

export interface Line {
  sku: string
  quantity: number
  unitPrice: number
  returned: number
}

export interface Order {
  id: string
  status: Status
  lines: Line[]
  coupon: string | null
  subtotal: number
  discount: number
  total: number
  refunded: number
  createdAt: string
}

function value(lines: Line[], count: 'quantity' | 'returned'): number {
  return lines.reduce((sum, line) => sum + line[count] * line.unitPrice, 0)
}

/** Exact, and rounded down. */
function share(amount: number, part: number, whole: number): number {
  return whole === 0 ? 0 : Number((BigInt(amount) * BigInt(part)) / BigInt(whole))
}

export class Orders {
  readonly byId = new Map<string, Order>()

  constructor(
    private readonly products: Products,
    private readonly coupons: Coupons,
  ) {}

  get(id: string, statuses: readonly Status[] = STATUSES): Order {
    const order = found(this.byId.get(id), 'order')
    if (!statuses.includes(order.status))
      throw new ApiError(409, 'invalid_state', `the order is ${order.status}`)
    return order
  }

  place(quantities: Quantities, code?: string): Order {
    const lines = [...quantities].map(([sku, quantity]) => {
      if (!this.products.bySku.has(sku)) throw new ApiError(422, 'unknown_sku', `no product ${sku}`)
      return { sku, quantity, unitPrice: this.products.get(sku).price, returned: 0 }
    })
    const coupon = code ? this.coupons.usable(code) : undefined
    for (const { sku, quantity } of lines) this.products.get(sku).require(quantity)
    for (const { sku, quantity } of lines) this.products.get(sku).reserved += quantity
    if (coupon) coupon.uses += 1
    const subtotal = value(lines, 'quantity')
    const discount = share(subtotal, coupon?.percent ?? 0, 100)
    const sums = { subtotal, discount, total: subtotal - discount, refunded: 0 }
    const [id, createdAt] = [randomUUID(), new Date().toISOString()]
    this.byId.set(id, { id, status: 'pending', lines, coupon: code ?? null, ...sums, createdAt })
    return this.get(id)
  }

  pay(id: string): Order {
    return Object.assign(this.get(id, ['pending']), { status: 'paid' })
  }

  ship(id: string): Order {
    const order = this.get(id, ['paid'])
    this.release(order)
    for (const { sku, quantity } of order.lines) {
      this.products.get(sku).move({ reason: 'shipment', change: -quantity, orderId: id })
    }
    return Object.assign(order, { status: 'shipped' })
  }

  cancel(id: string): Order {
    const order = this.get(id, ['pending', 'paid'])
    this.release(order)
    if (order.coupon) this.coupons.get(order.coupon).uses -= 1
    return Object.assign(order, { status: 'cancelled', refunded: order.status === 'paid' ? order.total : 0 })
  }

  takeBack(id: string, quantities: Quantities): Order {
    const order = this.get(id, ['shipped'])
    const returns = [...quantities].map(([sku, change]) => {
      const line = order.lines.find((candidate) => candidate.sku === sku)
      if (!line || line.returned + change > line.quantity) {
        throw new ApiError(422, 'excess_return', `more of ${sku} than was ordered`)
      }
      return { line, change }
    })
    for (const { line, change } of returns) {
      line.returned += change
      this.products.get(line.sku).move({ reason: 'return', change, orderId: id })
    }
    order.refunded = share(order.total, value(order.lines, 'returned'), order.subtotal)
    if (order.lines.every((line) => line.returned === line.quantity)) order.status = 'returned'
    return order
  }

  private release({ lines }: Order): void {
    for (const { sku, quantity } of lines) this.products.get(sku).reserved -= quantity
  }
}
