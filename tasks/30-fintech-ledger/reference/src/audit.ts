import { createHash } from 'node:crypto'
import { Router } from 'express'
import { page } from './page.js'

export interface AuditEvent {
  seq: number
  type: string
  subject: string
  at: string
  previousHash: string
  hash: string
}

export class Audit {
  readonly events: AuditEvent[] = []

  append(type: string, subject: string): void {
    const previousHash = this.events.at(-1)?.hash ?? '0'.repeat(64)
    const [seq, at] = [this.events.length + 1, new Date().toISOString()]
    const hash = createHash('sha256').update([previousHash, seq, type, subject, at].join('|')).digest('hex')
    this.events.push({ seq, type, subject, at, previousHash, hash })
  }
}

export function auditRoutes(audit: Audit): Router {
  const router = Router()
  router.get('/audit', ({ query }, response) => {
    const matches = ({ type, subject }: AuditEvent): boolean =>
      (query.type ?? type) === type && (query.subject ?? subject) === subject
    response.json(page(audit.events.filter(matches), query))
  })
  return router
}
