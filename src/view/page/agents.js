// Who is in the room, and what they hold.
import { actionButton } from './actions.js'
import { writeTo } from './channel.js'
import { h } from './dom.js'
import { agentName, badge, clock, colourOf, counted, empty, fact, more, section, taskLink } from './parts.js'
import { isPasserBy } from './room.js'
import { address, canAct, state } from './state.js'

/** @import { Agent } from './room.js' */

const MOST_AGENTS = 24
const MOST_LISTED = 6

export function agentsSection() {
  const all = [...state.room.agents.values()]
  const agents = all.filter((agent) => !isPasserBy(agent)).sort((a, b) => Number(b.isHere) - Number(a.isHere))
  const gone = all.filter(isPasserBy).map(({ name }) => name)
  const names = gone.slice(-MOST_AGENTS).join(', ') + (gone.length > MOST_AGENTS ? ' and others' : '')
  return section(
    'Agents',
    agents.length,
    all.length === 0 && empty('Nobody has joined yet. Start an agent in the mount with `agentroom exec -- claude`.'),
    h('div.agents', {}, agents.slice(0, MOST_AGENTS).map(agentCard)),
    more(agents.length - MOST_AGENTS),
    gone.length > 0 && h('p.more', {}, `Left without saving: ${names}`),
  )
}

/** @param {Agent} agent */
function agentCard(agent) {
  const { name, isHere, status, last, saves, hasChangedFiles } = agent
  const { room } = state
  const claims = [...room.claims.values()].filter(({ holder }) => holder === name)
  const tasks = [...(room.boardAt()?.tasks.values() ?? [])].filter(
    (task) => task.owner === name && task.status !== 'done',
  )
  const files = [...room.files.values()].filter((file) => file.saves.has(name)).sort((a, b) => b.last.seq - a.last.seq)
  const subagents = memberOf(name)?.subagents ?? []
  const hold =
    status === 'paused'
      ? actionButton('Resume', { kind: 'resume', agent: name })
      : actionButton('Pause', { kind: 'pause', agent: name })
  const isOther = isHere && name !== 'user'
  return h(
    `article.card.member.${colourOf(name)}`,
    { key: name, 'aria-label': name },
    h('header', {}, agentName(name), standingOf(agent)),
    h('p.quiet', {}, `${counted(saves, 'save')}, last active `, clock(last)),
    listing('Tasks', tasks, ({ id }) => [taskLink(id)]),
    listing('Claims', claims, ({ path, note }) => [h('span.path', {}, path), note && h('q', {}, note)]),
    listing('Files', files, ({ path }) => [h('a.path', { href: address('files', { name: path }) }, path)]),
    listing('Subagents', subagents, (id) => [h('span.path', {}, id)]),
    canAct() &&
      h(
        'div.buttons',
        {},
        hasChangedFiles && h('a.button', { href: address('review', { name }) }, 'Review'),
        isOther && h('button', { onclick: () => writeTo(name) }, 'Message'),
        isOther && hold,
      ),
  )
}

/** @param {string} name */
function memberOf(name) {
  return state.room === state.latest ? state.present.members.find((member) => member.name === name) : undefined
}

/** @param {Agent} agent */
function standingOf({ name, isHere, status }) {
  if (!isHere) return badge('left')
  if (state.trouble && state.room === state.latest) return status && badge('unknown')
  const title =
    'Nothing has come from it since the room was mounted again. It may still stand in the old mount: restart it.'
  return memberOf(name)?.is_cut_off ? h('span', { title }, badge('cut_off')) : status && badge(status)
}

/**
 * @template T
 * @param {string} name
 * @param {T[]} all
 * @param {(one: T) => import('./dom.js').Child[]} shown
 */
function listing(name, all, shown) {
  const rows = all.slice(0, MOST_LISTED).map((one) => h('li', {}, shown(one)))
  return all.length > 0 && fact(name, h('ul', {}, rows), more(all.length - MOST_LISTED))
}
