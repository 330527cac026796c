import { randomBytes } from 'node:crypto'
import { ApiError, found } from './errors.js'
import type { Settings } from './settings.js'

export interface Link extends Settings {
  code: string
  visits: number
  createdAt: string
}

export interface Stored {
  link: Link
  owner: string
  visitsByHost: Map<string, number>
}

export class Links {
  private readonly byCode = new Map<string, Stored>()
  private readonly everUsed = new Set<string>()

  add(owner: string, settings: Settings, code = this.freeCode()): Link {
    if (this.everUsed.has(code)) throw new ApiError(409, 'code_taken', 'the code is taken')
    const link = { code, ...settings, visits: 0, createdAt: new Date().toISOString() }
    this.everUsed.add(code)
    this.byCode.set(code, { link, owner, visitsByHost: new Map() })
    return link
  }

  list(owner: string): Link[] {
    return [...this.byCode.values()].filter((stored) => stored.owner === owner).map(({ link }) => link)
  }

  owned(owner: string, code: string): Stored {
    const stored = found(this.byCode.get(code), 'link')
    if (stored.owner !== owner) throw new ApiError(403, 'forbidden', 'the link belongs to another user')
    return stored
  }

  remove(owner: string, code: string): void {
    this.byCode.delete(this.owned(owner, code).link.code)
  }

  visit(code: string, referrer = ''): string {
    const { link, visitsByHost } = found(this.byCode.get(code), 'link')
    if (link.expiresAt && Date.parse(link.expiresAt) <= Date.now()) {
      throw new ApiError(410, 'expired', 'the link has expired')
    }
    if (link.visits >= (link.maxVisits ?? Infinity))
      throw new ApiError(410, 'exhausted', 'the link is used up')
    const host = (URL.canParse(referrer) && new URL(referrer).hostname) || 'direct'
    link.visits += 1
    visitsByHost.set(host, (visitsByHost.get(host) ?? 0) + 1)
    return link.url
  }

  private freeCode(): string {
    const code = randomBytes(4).toString('hex').slice(1)
    return this.everUsed.has(code) ? this.freeCode() : code
  }
}
