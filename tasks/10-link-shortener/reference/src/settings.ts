import { invalid } from './errors.js'
import { integer, object, text } from './input.js'

export interface Settings {
  url: string
  expiresAt: string | null
  maxVisits: number | null
}

function webAddress(value: unknown): string {
  const url = text(value, 'url', /^https?:\/\//i)
  if (!URL.canParse(url)) throw invalid('url must be a URL')
  return url
}

function time(value: unknown): string {
  const given = text(value, 'expiresAt')
  if (new Date(given).toJSON() !== given) throw invalid('expiresAt must be a time')
  return given
}

/** The settings in `body`, with those of `current` where it has none. */
export function readSettings(body: unknown, current?: Settings): Settings {
  const { url, expiresAt = null, maxVisits = null } = { ...current, ...object(body) }
  return {
    url: webAddress(url),
    expiresAt: expiresAt === null ? null : time(expiresAt),
    maxVisits: maxVisits === null ? null : integer(maxVisits, 'maxVisits'),
  }
}
