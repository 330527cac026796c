// The tasks, each to the right of those that it depends on.
import { h } from './dom.js'
import { spelled } from './parts.js'
import { address } from './state.js'

/** @import { Task } from './room.js' */

const NODE = { width: 132, height: 44 }
const STEP = { x: 176, y: 58 }
const MARGIN = 4
const LONGEST_LABEL = 15

/**
 * @param {Task[]} tasks
 * @param {Task} [open]
 */
export function dependencyGraph(tasks, open) {
  const places = layOut(tasks)
  const edges = tasks.flatMap(({ id, depends_on }) =>
    depends_on.flatMap((dependency) => {
      const [from, to] = [places.get(dependency), places.get(id)]
      return from && to ? [edge(from, to)] : []
    }),
  )
  const nodes = tasks.map((task) => {
    const { id, title, status } = task
    const { x, y } = places.get(id) ?? { x: 0, y: 0 }
    return h(
      'a',
      { href: address('board', { name: id }), 'data-is': status, 'aria-current': task === open && 'true' },
      h('title', {}, title),
      h('rect', { x, y, ...NODE, rx: 8 }),
      h('text.path', { x: x + 10, y: y + 19 }, id.length > LONGEST_LABEL ? `${id.slice(0, LONGEST_LABEL - 1)}…` : id),
      h('text.status', { x: x + 10, y: y + 35 }, spelled(status)),
    )
  })
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + NODE.width + MARGIN
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + NODE.height + MARGIN
  return h('div.card.graph', {}, h('svg', { width, height }, edges, nodes))
}

/**
 * The board's order already has each task after its dependencies.
 * @param {Task[]} tasks
 */
function layOut(tasks) {
  /** @type {Map<string, { column: number, x: number, y: number }>} */
  const places = new Map()
  /** @type {number[]} */
  const heights = []
  for (const { id, depends_on } of tasks) {
    const column = Math.max(-1, ...depends_on.map((dependency) => places.get(dependency)?.column ?? -1)) + 1
    const row = heights[column] ?? 0
    heights[column] = row + 1
    places.set(id, { column, x: MARGIN + column * STEP.x, y: MARGIN + row * STEP.y })
  }
  return places
}

/**
 * @param {{ x: number, y: number }} from
 * @param {{ x: number, y: number }} to
 */
function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.x - 1, to.y + NODE.height / 2]
  const bend = (STEP.x - NODE.width) / 2
  return h('path', { d: `M${x1} ${y1} C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2} m-5 -4 l5 4 l-5 4` })
}
