import { invalid } from './errors.js'
import { object, oneOf, text } from './input.js'

export interface Editable {
  title: string
  done: boolean
}

/** The fields of `body`, with those of `current` where it has none. */
export function changed(current: Partial<Editable>, body: unknown): Editable {
  const fields = object(body)
  if (!('title' in fields || 'done' in fields)) throw invalid('give a title or a state')
  const { title = current.title, done = current.done } = fields
  return { title: text(title, 'title'), done: oneOf(done, 'done', [true, false]) }
}
