import { ApiError, found } from './errors.js'

export const LARGEST = 1_000_000

export interface Movement {
  reason: 'adjustment' | 'shipment' | 'return'
  change: number
  orderId: string | null
}

export class Product {
  onHand = 0
  reserved = 0
  version = 1
  readonly movements: Movement[] = []

  constructor(
    readonly sku: string,
    public name: string,
    public price: number,
  ) {}

  require(quantity: number): void {
    if (quantity > this.onHand - this.reserved) {
      throw new ApiError(409, 'insufficient_stock', `too little of ${this.sku} is available`)
    }
  }

  move(movement: Movement): void {
    this.require(-movement.change)
    this.onHand += movement.change
    this.movements.push(movement)
  }

  revise(version: number, name: string, price: number): void {
    if (version !== this.version) throw new ApiError(409, 'version_conflict', 'the product has changed')
    Object.assign(this, { name, price, version: version + 1 })
  }

  toJSON(): object {
    const { sku, name, price, onHand, reserved, version } = this
    return { sku, name, price, onHand, reserved, available: onHand - reserved, version }
  }
}

export class Products {
  readonly bySku = new Map<string, Product>()

  add(product: Product): Product {
    if (this.bySku.has(product.sku)) throw new ApiError(409, 'sku_taken', 'the sku is taken')
    this.bySku.set(product.sku, product)
    return product
  }

  get(sku: string): Product {
    return found(this.bySku.get(sku), 'product')
  }
}
