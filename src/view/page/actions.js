// Sends what the person does, and shows what came of it.
import { h } from './dom.js'
import { ask, reasonOf, Unanswered } from './source.js'
import { change, state } from './state.js'

/** @import { Action, Outcome } from './types.js' */

/**
 * @typedef {{ id: string, mount?: string, seen: number } & Action} Order
 * @typedef {{ order: Order, label: string, outcome?: Outcome, error?: string, isInDoubt?: boolean }} Deed
 */

const MOST_RESULTS = 3

/** @param {Deed} deed */
export function isUnderWay({ outcome, error }) {
  return !outcome && !error
}

/**
 * @param {string} label
 * @param {Action} action
 */
export function act(label, action) {
  const seen = state.latest.items.at(-1)?.seq ?? 0
  /** @type {Deed} */
  const deed = { order: { id: crypto.randomUUID(), mount: state.mount, seen, ...action }, label }
  state.deeds.push(deed)
  return send(deed)
}

/**
 * The server knows an order that it has carried out by its id.
 * @param {Deed} deed
 */
export async function send(deed) {
  Object.assign(deed, { error: undefined, isInDoubt: false })
  change({})
  const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(deed.order) }
  try {
    deed.outcome = await ask('/actions', {}, options)
  } catch (error) {
    Object.assign(deed, { error: reasonOf(error), isInDoubt: error instanceof Unanswered })
  }
  change({})
  return deed
}

/** @param {Deed} deed */
export function forget(deed) {
  change({ deeds: state.deeds.filter((other) => other !== deed) })
}

/**
 * It is disabled while its action is under way, so that a double click is one.
 * @param {string} label
 * @param {Action} action
 */
export function actionButton(label, action) {
  /** @param {Deed} deed */
  const isSame = ({ order }) => JSON.stringify({ ...order, ...action }) === JSON.stringify(order)
  const isBusy = () => state.deeds.some((deed) => isUnderWay(deed) && isSame(deed))
  return h('button', { 'aria-disabled': isBusy() && 'true', onclick: () => isBusy() || act(label, action) }, label)
}

/** Posts have their place in the channel. */
export function results() {
  const deeds = state.deeds.filter(({ order }) => order.kind !== 'say').slice(-MOST_RESULTS)
  return h('div.results', { role: 'log', 'aria-label': 'Results' }, deeds.map(resultCard))
}

/** @param {Deed} deed */
function resultCard(deed) {
  const { order, label, outcome, error, isInDoubt } = deed
  const status = outcome ? 'done' : error ? 'failed' : 'working'
  const takeBack = async () => {
    forget(deed)
    await act(`Take back: ${label}`, { kind: 'take_back', of: order.id })
  }
  return h(
    'article.card.result',
    { key: order.id, 'data-is': status },
    h('header', {}, h('strong', {}, label), h('button.plain', { onclick: () => forget(deed) }, 'Close')),
    h('p.words', {}, outcome?.text ?? error ?? 'Under way…'),
    isInDoubt && h('p', {}, 'It may have been done. ', h('button', { onclick: () => send(deed) }, 'Ask again')),
    outcome?.way_back && h('p.quiet', {}, 'To take it back: ', h('code', {}, outcome.way_back)),
    outcome?.can_take_back && h('button', { onclick: takeBack }, 'Take it back'),
  )
}
