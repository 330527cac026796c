// The tasks by state, and what waits for what.
import { h } from './dom.js'
import { dependencyGraph } from './graph.js'
import { openNeeds } from './needs.js'
import { agentName, badge, empty, more, section, spelled } from './parts.js'
import { address, change, route, state } from './state.js'
import { taskSection } from './task.js'

/** @import { Task } from './room.js' */
/** @import { Need } from './types.js' */

const STATUSES = ['open', 'claimed', 'in_progress', 'review', 'done', 'abandoned']
const MORE_CARDS = 50
const MOST_NODES = 150

export function boardView() {
  const { tasks: byId, goal, closedAs } = state.room
  const tasks = [...byId.values()]
  if (tasks.length === 0)
    return [section('Board', null, empty('There are no tasks. Post one with `agentroom task post TITLE`.'))]
  const open = byId.get(route().name)
  const needs = openNeeds()
  const columns = STATUSES.map((status) =>
    column(
      status,
      tasks.filter((task) => task.status === status),
      needs,
      open,
    ),
  )
  const drawn = tasks.length > MOST_NODES ? partOf(tasks, open) : tasks
  return [
    section('Board', tasks.length, h('p.goal', {}, goal, closedAs && badge(closedAs)), h('div.columns', {}, columns)),
    section('Dependencies', null, drawn.length > 0 && dependencyGraph(drawn, open), more(tasks.length - drawn.length)),
    open ? taskSection(open) : empty('Choose a task to see its contracts, reviews and thread.'),
  ]
}

/**
 * Of a large board, the open task with its neighbours, or else the first that are not done.
 * @param {Task[]} tasks
 * @param {Task} [open]
 */
function partOf(tasks, open) {
  /** @param {Task} task */
  const isDrawn = (task) =>
    open
      ? task === open || task.depends_on.includes(open.id) || open.depends_on.includes(task.id)
      : task.status !== 'done'
  return tasks.filter(isDrawn).slice(0, MOST_NODES)
}

/**
 * @param {string} status
 * @param {Task[]} tasks
 * @param {Need[]} needs
 * @param {Task} [open]
 */
function column(status, tasks, needs, open) {
  const cards = tasks.slice(0, state.cardsShown).map((task) => {
    const { id, title, owner } = task
    const props = { href: address('board', { name: id }), 'aria-current': task === open && 'true' }
    const need = needs.find((need) => need.task === id)
    const mark = need && h('span', { title: need.text }, badge(need.kind))
    return h('a.card', props, h('span.path', {}, id), h('span', {}, title), owner && agentName(owner), mark)
  })
  const showMore = () => change({ cardsShown: state.cardsShown + MORE_CARDS })
  const heading = h('h3', {}, spelled(status), h('span.count', {}, tasks.length))
  return h(
    'div.column',
    { role: 'group', 'aria-label': spelled(status), 'data-is': status },
    heading,
    cards,
    tasks.length > cards.length && h('button', { onclick: showMore }, 'Show more'),
  )
}
