import { randomUUID } from 'node:crypto'
import { Accounts, clearingId, type Direction, refuseClearing } from './accounts.js'
import { Audit } from './audit.js'
import { ApiError, found } from './errors.js'
import { type Currency, convert } from './money.js'
import { Rates } from './rates.js'

export interface Entry {
  accountId: string
  direction: Direction
  amount: number
  currency: Currency
}

export interface Order {
  from: string
  to: string
  amount: number
}

export interface Transfer extends Order {
  id: string
  convertedAmount: number
  rate: string | null
  entries: Entry[]
  reverses: string | null
  reversedBy: string | null
  createdAt: string
}

function movement(from: string, to: string, amount: number, currency: Currency): Entry[] {
  return [
    { accountId: from, direction: 'debit', amount, currency },
    { accountId: to, direction: 'credit', amount, currency },
  ]
}

function opposite(entry: Entry): Entry {
  return { ...entry, direction: entry.direction === 'debit' ? 'credit' : 'debit' }
}

/** Every method is synchronous, so no request sees another one half done. */
export class Ledger {
  readonly audit = new Audit()
  readonly accounts = new Accounts(this.audit)
  readonly rates = new Rates(this.audit)
  private readonly byId = new Map<string, Transfer>()
  private readonly byKey = new Map<string, Transfer>()

  get(id: string): Transfer {
    return found(this.byId.get(id), 'transfer')
  }

  list(): Transfer[] {
    return [...this.byId.values()]
  }

  replay(key: string, { from, to, amount }: Order): Transfer | undefined {
    const earlier = this.byKey.get(key)
    if (earlier && (earlier.from !== from || earlier.to !== to || earlier.amount !== amount)) {
      throw new ApiError(409, 'idempotency_conflict', 'the key belongs to another transfer')
    }
    return earlier
  }

  transfer(key: string, { from, to, amount }: Order): Transfer {
    const [source, target] = [this.accounts.get(from), this.accounts.get(to)]
    for (const account of [source, target]) refuseClearing(account)
    this.refuseFrozen(from, to)
    const rate = source.currency === target.currency ? null : this.rates.get(source.currency, target.currency)
    if (rate === undefined) throw new ApiError(422, 'no_rate', 'these currencies have no rate')
    const convertedAmount = rate ? convert(amount, rate) : amount
    if (convertedAmount === 0) throw new ApiError(422, 'amount_too_small', 'the amount converts to nothing')
    const entries = rate
      ? [
          ...movement(from, clearingId(source.currency), amount, source.currency),
          ...movement(clearingId(target.currency), to, convertedAmount, target.currency),
        ]
      : movement(from, to, amount, source.currency)
    const transfer = this.post({ from, to, amount, convertedAmount, rate, entries, reverses: null })
    this.byKey.set(key, transfer)
    this.audit.append('transfer.created', transfer.id)
    return transfer
  }

  reverse(id: string): Transfer {
    const original = this.get(id)
    if (original.reversedBy) throw new ApiError(409, 'already_reversed', 'the transfer has been reversed')
    if (original.reverses) throw new ApiError(409, 'not_reversible', 'a reversal is final')
    this.refuseFrozen(original.from, original.to)
    const reversal = this.post({
      from: original.to,
      to: original.from,
      amount: original.convertedAmount,
      convertedAmount: original.amount,
      rate: original.rate,
      entries: original.entries.map(opposite).reverse(),
      reverses: id,
    })
    original.reversedBy = reversal.id
    this.audit.append('transfer.reversed', id)
    return reversal
  }

  private refuseFrozen(...ids: string[]): void {
    const frozen = ids.find((id) => this.accounts.get(id).status === 'frozen')
    if (frozen) throw new ApiError(422, 'account_frozen', `${frozen} is frozen`)
  }

  /** Checks every entry before it books any. */
  private post(draft: Omit<Transfer, 'id' | 'reversedBy' | 'createdAt'>): Transfer {
    const bookings = draft.entries.map(({ accountId, direction, amount }) => {
      const account = this.accounts.get(accountId)
      const balanceAfter = account.balance + (direction === 'credit' ? amount : -amount)
      if (balanceAfter < 0 && !account.allowNegative) {
        throw new ApiError(422, 'insufficient_funds', `${accountId} holds too little`)
      }
      if (![amount, balanceAfter].every(Number.isSafeInteger)) {
        throw new ApiError(422, 'amount_too_large', `${accountId} cannot hold that much`)
      }
      return { account, line: { direction, amount, balanceAfter } }
    })
    const transfer = { id: randomUUID(), ...draft, reversedBy: null, createdAt: new Date().toISOString() }
    for (const { account, line } of bookings) {
      account.balance = line.balanceAfter
      this.accounts.statement(account.id).push({ transferId: transfer.id, ...line })
    }
    this.byId.set(transfer.id, transfer)
    return transfer
  }
}
