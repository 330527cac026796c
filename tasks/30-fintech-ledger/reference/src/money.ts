import { oneOf } from './input.js'

export const CURRENCIES = ['USD', 'EUR', 'GBP', 'JPY'] as const
export type Currency = (typeof CURRENCIES)[number]

export function currency(value: unknown): Currency {
  return oneOf(value, 'currency', CURRENCIES)
}

/** The exact product, rounded half to even. */
export function convert(amount: number, rate: string): number {
  const [whole, fraction = ''] = rate.split('.')
  const scale = 10n ** BigInt(fraction.length)
  const product = BigInt(amount) * BigInt(whole + fraction)
  const [floor, twiceRest] = [product / scale, (product % scale) * 2n]
  const roundsUp = twiceRest > scale || (twiceRest === scale && floor % 2n === 1n)
  return Number(roundsUp ? floor + 1n : floor)
}
