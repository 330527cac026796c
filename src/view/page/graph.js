// The tasks, each to the right of those that it depends on.
import { h } from './dom.js'
import { spelled, taskAddress } from './parts.js'

/** @import { Board, Task } from './room.js' */
/** @import { Layout, Point } from './types.js' */

const NODE_HEIGHT = 44
const NARROWEST_NODE = 104
/** Of one character of an id, in pixels. */
const LETTER_WIDTH = 7.6
const PADDING = 10

/** The last one, with what it was made for. @type {{ shape: string, layout: Layout } | undefined} */
let laidOut

/**
 * @param {Board} board
 * @param {Task[]} tasks
 * @param {Map<string, string>} stuck
 * @param {Task} [open]
 */
export function dependencyGraph(board, tasks, stuck, open) {
  const layout = layOut(tasks)
  const nodes = tasks.map((task) => {
    const { id, title, status } = task
    const { x: middle, y: centre, width, height } = layout.node(id)
    const [x, y] = [middle - width / 2, centre - height / 2]
    const props = { key: id, href: taskAddress(id, board.opened), 'aria-current': task === open && 'true' }
    return h(
      'a',
      { ...props, 'data-is': stuck.has(id) ? 'stuck' : status },
      h('title', {}, title),
      h('rect', { x, y, width, height, rx: 8 }),
      h('text.path', { x: x + PADDING, y: y + 19 }, id),
      h('text.status', { x: x + PADDING, y: y + 35 }, stuck.has(id) ? 'stuck' : spelled(status)),
    )
  })
  const edges = layout.edges().map((ends) => edge(layout.edge(ends).points))
  const { width, height } = layout.graph()
  return h('div.card.graph', {}, h('svg', { width, height }, edges, nodes))
}

/** @param {Task[]} tasks */
function layOut(tasks) {
  const shape = JSON.stringify(tasks.map(({ id, depends_on }) => [id, depends_on]))
  if (laidOut?.shape === shape) return laidOut.layout
  const layout = new dagre.graphlib.Graph()
  layout.setGraph({ rankdir: 'LR', nodesep: 14, edgesep: 14, ranksep: 44, marginx: 4, marginy: 4 })
  for (const { id } of tasks) {
    layout.setNode(id, { width: Math.max(id.length * LETTER_WIDTH + 2 * PADDING, NARROWEST_NODE), height: NODE_HEIGHT })
  }
  for (const { id, depends_on } of tasks) {
    depends_on
      .filter((dependency) => layout.hasNode(dependency))
      .forEach((dependency) => layout.setEdge(dependency, id, {}))
  }
  dagre.layout(layout)
  laidOut = { shape, layout }
  return layout
}

/**
 * Through the middles between the points, so that it bends softly.
 * @param {Point[]} points
 */
function edge(points) {
  const [first, ...rest] = points
  const [before, tip] = points.slice(-2)
  const curves = rest
    .slice(0, -1)
    .map(({ x, y }, at) => `Q${x} ${y} ${(x + rest[at + 1].x) / 2} ${(y + rest[at + 1].y) / 2}`)
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x)
  const [left, right] = [-0.5, 0.5].map(
    (turn) => `${tip.x - 7 * Math.cos(angle + turn)} ${tip.y - 7 * Math.sin(angle + turn)}`,
  )
  return h('path', {
    d: `M${first.x} ${first.y} ${curves.join(' ')} L${tip.x} ${tip.y} M${left} L${tip.x} ${tip.y} L${right}`,
  })
}
