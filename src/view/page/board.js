// The tasks by state, and what waits for what.
import { contractsSection } from './contracts.js'
import { h } from './dom.js'
import { dependencyGraph } from './graph.js'
import { openNeeds } from './needs.js'
import { agentName, badge, empty, more, section, spelled, taskAddress } from './parts.js'
import { address, change, route, state } from './state.js'
import { statusOf, taskSection } from './task.js'

/** @import { Board, Task } from './room.js' */

const STATUSES = ['open', 'claimed', 'in_progress', 'review', 'done', 'abandoned']
const MORE_CARDS = 50
const MOST_NODES = 150

export function boardView() {
  const board = state.room.boardAt(route().at) ?? state.room.boardAt()
  const noTasks = empty('There are no tasks. Post one with `agentroom task post TITLE`.')
  if (!board) return [section('Board', null, noTasks)]
  const { goal, closedAs } = board
  const tasks = [...board.tasks.values()]
  const open = board.tasks.get(route().name)
  const stuck = stuckTasks(board)
  const columns = STATUSES.map((status) => column(board, status, stuck, open))
  const drawn = tasks.length > MOST_NODES ? partOf(tasks, open) : tasks
  const current = board !== state.room.boardAt() && h('a.button', { href: address('board') }, 'To the current room')
  return [
    section(
      'Board',
      tasks.length,
      h('p.goal', {}, goal, closedAs && badge(closedAs), current),
      tasks.length > 0 ? h('div.columns', {}, columns) : noTasks,
    ),
    drawn.length > 0 &&
      section('Dependencies', null, dependencyGraph(board, drawn, stuck, open), more(tasks.length - drawn.length)),
    open
      ? taskSection(board, open, stuck.get(open.id))
      : tasks.length > 0 && empty('Choose a task to see its history, reviews and thread.'),
    contractsSection(board),
  ]
}

/**
 * Why each is stuck. Every task comes after those that it depends on.
 * @param {Board} board
 */
function stuckTasks(board) {
  /** @type {Map<string, string>} */
  const stuck = new Map()
  if (board.closedAs || board !== state.room.boardAt()) return stuck
  for (const { task, text } of openNeeds()) if (task) stuck.set(task, text)
  /** Where each chain of waiting begins. @type {Map<string, string>} */
  const causes = new Map()
  for (const { id, status, depends_on } of board.tasks.values()) {
    const cause = depends_on.map((dependency) => causes.get(dependency)).find(Boolean)
    if (cause && !stuck.has(id) && status !== 'abandoned') stuck.set(id, `It waits on ${cause}, which has stalled.`)
    if (stuck.has(id) || status === 'abandoned') causes.set(id, cause ?? id)
  }
  return stuck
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
 * @param {Board} board
 * @param {string} status
 * @param {Map<string, string>} stuck
 * @param {Task} [open]
 */
function column(board, status, stuck, open) {
  const tasks = [...board.tasks.values()].filter((task) => task.status === status)
  const cards = tasks.slice(0, state.cardsShown).map((task) => {
    const { id, title, owner } = task
    const props = {
      key: id,
      id: `card-${id}`,
      href: taskAddress(id, board.opened),
      'aria-current': task === open && 'true',
    }
    const mark = stuck.has(id)
      ? h('span', { title: stuck.get(id) }, badge('stuck'))
      : statusOf(task) !== status && h('span', {}, badge(statusOf(task)))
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
