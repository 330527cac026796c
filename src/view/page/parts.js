// Small pieces that several views show.
import { count, h } from './dom.js'
import { address, setup, state } from './state.js'

/** @import { Child } from './dom.js' */
/** @import { Item } from './types.js' */

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' })
const CALENDAR = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' })

/**
 * The class that gives an element the colour of an agent.
 * @param {string | null} name
 */
export function colourOf(name) {
  const agent = name === null ? undefined : state.latest.agents.get(name)
  return agent?.colour === undefined ? 'nobody' : `c${agent.colour}`
}

/** @param {string} name */
export function agentName(name) {
  return h(`span.agent.${colourOf(name)}`, {}, name)
}

/** @param {Item} item */
export function clock({ time }) {
  const date = new Date(time)
  const isToday = !setup.recording && date.toDateString() === new Date().toDateString()
  return h('time', { datetime: time, title: time }, (isToday ? CLOCK : CALENDAR).format(date))
}

/** @param {string} word A status or a kind, as JSON spells it. */
export function spelled(word) {
  return word.toLowerCase().replaceAll('_', ' ')
}

/** @param {string} word */
export function badge(word) {
  return h('span.badge', { 'data-is': word.toLowerCase() }, spelled(word))
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`
}

/** @param {string} text A sentence of agentroom's own, with commands in backticks. */
export function prose(text) {
  return text.split('`').map((part, index) => (index % 2 ? h('code', {}, part) : part))
}

/** @param {string} text */
export function empty(text) {
  return h('p.empty', {}, prose(text))
}

/** @param {number} leftOut */
export function more(leftOut) {
  return leftOut > 0 && h('p.more', {}, `and ${count(leftOut)} more`)
}

/**
 * @param {string} title
 * @param {number | null} number
 * @param {(Child | Child[])[]} content
 */
export function section(title, number, ...content) {
  return h('section', { 'aria-label': title }, h('h2', {}, title, !!number && h('span.count', {}, number)), ...content)
}

/**
 * A path, which leads to the file as it stood after an event.
 * @param {string} path
 * @param {number | null} seq
 */
export function fileLink(path, seq) {
  const file = state.latest.fileOf.get(seq ?? 0)
  return file
    ? h('a.path', { href: address('files', { name: file.path, at: String(seq) }) }, path)
    : h('span.path', {}, path)
}

/**
 * @param {string} id
 * @param {number} [seq] An event of the task's board, since a later board may use the id again.
 */
export function taskLink(id, seq) {
  return h('a.path.of-task', { href: taskAddress(id, seq) }, id)
}

/**
 * @param {string} id
 * @param {number} [seq]
 */
export function taskAddress(id, seq) {
  return address('board', { name: id, at: String(state.room.boardAt(seq)?.opened ?? '') })
}

/**
 * One row of facts, unless it has none.
 * @param {string} name
 * @param {Child[]} values
 */
export function fact(name, ...values) {
  return values.some(Boolean) && h('div.holds', {}, h('span.quiet', {}, name), h('div', {}, values))
}

/** @param {string} path */
export function pathName(path) {
  return h('span.path', {}, path)
}
