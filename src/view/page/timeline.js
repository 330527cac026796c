// A lane for each agent, and the list of the events in them.
import { count, h } from './dom.js'
import { agentName, clock, colourOf, empty, fileLink, more, section, spelled, taskLink } from './parts.js'
import { CONFLICTS, isPasserBy } from './room.js'
import { change, state } from './state.js'

/** @import { Item } from './types.js' */

/** Where events share a place in a lane, the marks that come first here show. */
const MARKS = ['conflict', 'violation', 'merge', 'message', 'board', 'save', 'claim', 'presence']
/** All other kinds are the board's. @type {Record<string, string>} */
const MARK_OF_KIND = {
  ...Object.fromEntries(CONFLICTS.map((kind) => [kind, 'conflict'])),
  ...{ violation: 'violation', merge: 'merge', message: 'message' },
  ...{ write: 'save', delete: 'save', rename: 'save' },
  ...{ claim: 'claim', release: 'claim', join: 'presence', leave: 'presence' },
  ...{
    pause: 'presence',
    resume: 'presence',
    resolve: 'merge',
    dismiss: 'merge',
    branch: 'save',
    refusal: 'violation',
  },
}
const SPANS = [200, 2000, Infinity]
/** In pixels: of a mark, and of what shares the view's width with the lanes. */
const PLACE_WIDTH = 14
const MARGINS = 200
const MOST_STACKED = 3
const MOST_LANES = 24
/** The lane of all who left without saving. No agent can have this name. */
const OTHERS = '(others)'
const LISTED = 50
const TICKS = [0, 0.25, 0.5, 0.75, 1]

/** @param {Item} item */
function markOf({ kind }) {
  return MARK_OF_KIND[kind] ?? 'board'
}

export function timelineView() {
  const { room, timelineSpan, hiddenMarks } = state
  if (room.items.length === 0) return [section('Timeline', null, empty('Nothing has happened yet.'))]
  const items = room.items.filter((item) => !hiddenMarks.includes(markOf(item)))
  const spans = SPANS.map((span) => {
    const props = { 'aria-pressed': String(span === timelineSpan), onclick: () => change({ timelineSpan: span }) }
    return h('button', props, span === Infinity ? 'All' : `Last ${count(span)}`)
  })
  const controls = h(
    'div.controls',
    {},
    h('div', {}, MARKS.map(markToggle)),
    items.length > SPANS[0] && h('div', {}, spans),
  )
  return [
    section('Timeline', room.items.length, controls, items.length > 0 && lanes(items.slice(-timelineSpan))),
    eventList(items),
  ]
}

/** @param {string} mark */
function markToggle(mark) {
  const isHidden = state.hiddenMarks.includes(mark)
  const hiddenMarks = isHidden ? state.hiddenMarks.filter((other) => other !== mark) : [...state.hiddenMarks, mark]
  return h(
    'button.toggle',
    { 'aria-pressed': String(!isHidden), onclick: () => change({ hiddenMarks }) },
    h(`i.mark.${mark}`),
    mark,
  )
}

/**
 * Events stand at even steps, so that a busy minute is as legible as a quiet hour.
 * @param {Item[]} items
 */
function lanes(items) {
  const width = document.querySelector('main')?.clientWidth ?? innerWidth
  const places = Math.min(items.length, Math.floor((width - MARGINS) / PLACE_WIDTH))
  /** The last event of each kind of mark, by agent and place. @type {Map<string, Map<string, Item>[]>} */
  const byAgent = new Map()
  const gone = new Set([...state.room.agents.values()].filter(isPasserBy).map(({ name }) => name))
  items.forEach((item, index) => {
    const name = gone.has(item.agent) ? OTHERS : item.agent
    const lane = byAgent.get(name) ?? []
    const place = Math.floor((index * places) / items.length)
    lane[place] ??= new Map()
    lane[place].set(markOf(item), item)
    byAgent.set(name, lane)
  })
  const names = [...state.room.agents.keys(), OTHERS].filter((name) => byAgent.has(name))
  const rows = names.slice(-MOST_LANES).map((name) => {
    const stacks = byAgent.get(name)?.flatMap((marks, place) => markStack(marks, (place + 0.5) / places))
    const track = h('div.track', { role: 'img', 'aria-label': `The events of ${name}, as listed below` }, stacks)
    return h(`div.lane.${colourOf(name)}`, {}, agentName(name), track)
  })
  const ticks = TICKS.map((share) => clock(items[Math.round(share * (items.length - 1))]))
  return h(
    'div.card.lanes',
    {},
    rows,
    h('div.lane', {}, h('span'), h('div.ticks', {}, ticks)),
    more(names.length - MOST_LANES),
  )
}

/**
 * @param {Map<string, Item>} marks
 * @param {number} at From 0 to 1 along the lane.
 */
function markStack(marks, at) {
  const shown = MARKS.flatMap((mark) => marks.get(mark) ?? []).slice(0, MOST_STACKED)
  return shown.map((item, index) => {
    const title = `${item.seq}: ${spelled(item.kind)} ${item.path ?? item.task ?? ''}`
    const place = { '--at': at, '--level': index - (shown.length - 1) / 2 }
    return h(`i.mark.${markOf(item)}`, { ...place, title, onclick: () => change({ listFrom: item.seq }) })
  })
}

/** @param {Item[]} items */
function eventList(items) {
  const end = items.findLastIndex(({ seq }) => seq <= state.listFrom) + 1
  const start = Math.max(end - LISTED, 0)
  const rows = items.slice(start, end).reverse().map(eventRow)
  const pagers = [
    h(
      'button',
      { disabled: end === items.length, onclick: () => change({ listFrom: items[end + LISTED]?.seq - 1 || Infinity }) },
      'Newer',
    ),
    h('button', { disabled: start === 0, onclick: () => change({ listFrom: items[start - 1].seq }) }, 'Older'),
  ]
  return section(
    'Events',
    null,
    h('ol.card.events', {}, rows),
    items.length > LISTED && h('div.controls', {}, h('div', {}, pagers)),
  )
}

/** @param {Item} item */
function eventRow(item) {
  const { seq, agent, kind, path, task, detail } = item
  return h(
    `li.${colourOf(agent)}`,
    { key: seq },
    h('span.quiet', {}, String(seq)),
    clock(item),
    agentName(agent),
    h('span', {}, h(`i.mark.${markOf(item)}`), spelled(kind)),
    h('span.detail', {}, path ? fileLink(path, seq) : task && taskLink(task, seq), ' ', item.message ?? detail),
  )
}
