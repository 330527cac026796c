import { type Fields, integer, text } from './input.js'

export interface Page<T> {
  items: T[]
  total: number
}

export function page<T>(all: readonly T[], { limit = '50', offset = '0' }: Fields): Page<T> {
  const count = integer(Number(text(limit, 'limit', /^\d+$/)), 'limit', 1, 100)
  const first = Number(text(offset, 'offset', /^\d+$/))
  return { items: all.slice(first, first + count), total: all.length }
}
