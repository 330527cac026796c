import { invalid } from './errors.js'

export type Fields = Record<string, unknown>

export function object(value: unknown, name = 'the body'): Fields {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalid(`${name} must be an object`)
  }
  return value as Fields
}

export function text(value: unknown, name: string, pattern = /\S/): string {
  if (typeof value !== 'string' || !pattern.test(value)) throw invalid(`${name} must match ${pattern}`)
  return value
}

export function integer(value: unknown, name: string, least = 1, most = Number.MAX_SAFE_INTEGER): number {
  if (typeof value !== 'number' || !Number.isInteger(value) || value < least || value > most) {
    throw invalid(`${name} must be an integer from ${least} to ${most}`)
  }
  return value
}

export function oneOf<const T>(value: unknown, name: string, choices: readonly T[]): T {
  if (!choices.includes(value as T)) throw invalid(`${name} must be one of ${choices.join(', ')}`)
  return value as T
}

export function optional<T>(value: unknown, read: (value: unknown) => T): T | undefined {
  return value === undefined ? undefined : read(value)
}
