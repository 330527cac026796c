// Who is in the room, and what they hold.
import { h } from './dom.js'
import { agentName, badge, clock, colourOf, counted, empty, more, section, taskLink } from './parts.js'
import { isPasserBy } from './room.js'
import { state } from './state.js'

/** @import { Agent } from './room.js' */

const MOST_AGENTS = 24
const MOST_CLAIMS = 6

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
function agentCard({ name, isHere, status, last, saves }) {
  const claims = [...state.room.claims.values()].filter(({ holder }) => holder === name)
  const tasks = [...state.room.tasks.values()].filter((task) => task.owner === name && task.status !== 'done')
  const claimRows = claims
    .slice(0, MOST_CLAIMS)
    .map(({ path, note }) => h('li', {}, h('span.path', {}, path), note && h('q', {}, note)))
  return h(
    `article.card.member.${colourOf(name)}`,
    { 'aria-label': name },
    h('header', {}, agentName(name), isHere ? status && badge(status) : badge('left')),
    h('p.quiet', {}, `${counted(saves, 'save')}, last active `, clock(last)),
    tasks.length > 0 &&
      h(
        'p.holds',
        {},
        h('span.quiet', {}, 'Tasks'),
        tasks.slice(0, MOST_CLAIMS).map(({ id }) => taskLink(id)),
      ),
    claims.length > 0 && h('div.holds', {}, h('span.quiet', {}, 'Claims'), h('ul', {}, claimRows)),
    more(claims.length - MOST_CLAIMS),
  )
}
