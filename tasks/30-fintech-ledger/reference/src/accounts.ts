import { randomUUID } from 'node:crypto'
import type { Audit } from './audit.js'
import { ApiError, found } from './errors.js'
import { CURRENCIES, type Currency } from './money.js'

export type Direction = 'debit' | 'credit'

export interface Account {
  id: string
  name: string
  currency: Currency
  allowNegative: boolean
  status: 'active' | 'frozen'
  balance: number
  createdAt: string
}

export interface StatementLine {
  transferId: string
  direction: Direction
  amount: number
  balanceAfter: number
}

export function clearingId(currency: Currency): string {
  return `fx-${currency}`
}

function isClearing(account: Account): boolean {
  return account.id === clearingId(account.currency)
}

export function refuseClearing(account: Account): void {
  if (isClearing(account)) throw new ApiError(422, 'system_account', `${account.id} is a clearing account`)
}

export class Accounts {
  private readonly byId = new Map<string, Account>()
  private readonly statements = new Map<string, StatementLine[]>()

  constructor(private readonly audit: Audit) {
    for (const currency of CURRENCIES) this.add(clearingId(currency), `${currency} clearing`, currency, true)
  }

  open(name: string, currency: Currency, allowNegative: boolean): Account {
    const account = this.add(randomUUID(), name, currency, allowNegative)
    this.audit.append('account.created', account.id)
    return account
  }

  get(id: string): Account {
    return found(this.byId.get(id), 'account')
  }

  list(): Account[] {
    return [...this.byId.values()].filter((account) => !isClearing(account))
  }

  statement(id: string): StatementLine[] {
    return found(this.statements.get(id), 'account')
  }

  setStatus(id: string, status: Account['status']): Account {
    const account = this.get(id)
    refuseClearing(account)
    if (account.status !== status) {
      account.status = status
      this.audit.append(status === 'frozen' ? 'account.frozen' : 'account.unfrozen', id)
    }
    return account
  }

  private add(id: string, name: string, currency: Currency, allowNegative: boolean): Account {
    const createdAt = new Date().toISOString()
    const account: Account = { id, name, currency, allowNegative, status: 'active', balance: 0, createdAt }
    this.byId.set(id, account)
    this.statements.set(id, [])
    return account
  }
}
