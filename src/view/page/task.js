// One task: what it asks for, its contracts, its rounds of review and its thread.
import { messageRow } from './channel.js'
import { h } from './dom.js'
import { agentName, badge, clock, empty, more, section, taskLink } from './parts.js'
import { state } from './state.js'

/** @import { Task } from './room.js' */
/** @import { Item } from './types.js' */

const MOST_POSTS = 100

/** @param {Task} task */
export function taskSection({ id, title, description, status, owner, depends_on, contracts, gate, events }) {
  const posts = events.filter(({ kind }) => kind === 'message')
  const rounds = roundsOf(events)
  const card = h(
    'article.card.task',
    {},
    h('header', {}, h('h3', {}, title), badge(status), owner && agentName(owner)),
    description && h('p.words', {}, description),
    depends_on.length > 0 && h('p.holds', {}, h('span.quiet', {}, 'After'), depends_on.map(taskLink)),
    gate && h('p.holds', {}, h('span.quiet', {}, 'Gate'), h('code', {}, gate)),
    h('h4', {}, 'Contracts'),
    contracts.length > 0 ? contracts.map(contractBlock) : empty('It follows none.'),
    h('h4', {}, 'Reviews'),
    rounds.length > 0 ? rounds.map(roundBlock) : empty('Nothing has been delivered yet.'),
    h('h4', {}, 'Thread'),
    more(posts.length - MOST_POSTS),
    posts.length > 0 ? h('ol', {}, posts.slice(-MOST_POSTS).map(messageRow)) : empty('No posts yet.'),
  )
  return section(`Task ${id}`, null, card)
}

/**
 * Each delivery, with its gate and its review.
 * @param {Item[]} events
 */
function roundsOf(events) {
  /** @type {Item[][]} */
  const rounds = []
  for (const item of events) {
    if (item.kind === 'delivery') rounds.push([])
    if (['delivery', 'gate', 'review'].includes(item.kind)) rounds.at(-1)?.push(item)
  }
  return rounds
}

/**
 * @param {Item[]} round
 * @param {number} index
 */
function roundBlock(round, index) {
  const steps = round.map((item) => {
    const { kind, agent, detail, verdict, findings } = item
    if (kind === 'gate') return stepRow(item, [`The gate ${detail}`])
    return stepRow(
      item,
      verdict ? [agentName(agent), badge(verdict)] : [agentName(agent), `delivered ${detail}`],
      findings,
    )
  })
  return h('div.block', {}, h('strong', {}, `Round ${index + 1}`), h('ol', {}, steps))
}

/** @param {string} reference As `api@2`. */
function contractBlock(reference) {
  const [name, version] = reference.split('@')
  const moves = state.room.contracts.get(name) ?? []
  const own = moves.filter((move) => move.version === Number(version))
  const steps = moves.map((move) =>
    stepRow(move, [agentName(move.agent), `${move.step} version ${move.version}`], move.reason),
  )
  return h(
    'div.block',
    {},
    h('header', {}, h('strong.path', {}, reference), own.some(({ step }) => step === 'freeze') && badge('frozen')),
    h('pre', {}, own.at(0)?.terms?.body),
    h('ol', {}, steps),
  )
}

/**
 * @param {Item} item
 * @param {import('./dom.js').Part[]} what
 * @param {string} [words]
 */
function stepRow(item, what, words) {
  return h('li.step', {}, clock(item), h('header', {}, what), words && h('q.words', {}, words))
}
