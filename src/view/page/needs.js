// What needs a person, each with its diff and the command that repairs it.
import { actionButton } from './actions.js'
import { diffOf } from './diff.js'
import { h } from './dom.js'
import { badge, counted, fileLink, section, taskLink } from './parts.js'
import { canAct, change, state } from './state.js'

/** @import { Need } from './types.js' */

const MORE_NEEDS = 50

export function openNeeds() {
  return state.room === state.latest ? state.present.needs : needsBackThen()
}

/**
 * The log does not say when something was repaired, so this is what each file's last save had left.
 * @returns {Need[]}
 */
function needsBackThen() {
  const faulty = [...(state.room.boardAt()?.tasks.values() ?? [])].flatMap(({ id, fault }) =>
    fault ? [{ kind: 'stuck', text: fault, advice: '', command: null, seq: null, path: null, task: id }] : [],
  )
  const disputed = [...state.room.files.values()].flatMap(({ path, conflicts }) =>
    conflicts.map(({ seq, kind, agent, detail }) => {
      return { kind, text: `Saved by ${agent}, ${detail}.`, advice: '', command: null, seq, path, task: null }
    }),
  )
  return [...disputed, ...faulty]
}

export function needsSection() {
  const needs = openNeeds()
  const { needsShown } = state
  const showMore = () => change({ needsShown: needsShown + MORE_NEEDS })
  // Only the most pressing one opens by itself, so that the agents stay in sight.
  if (needs.length > 0 && !needs.some((need) => state.openNeeds.has(keyOf(need))))
    state.openNeeds.set(keyOf(needs[0]), true)
  const calm =
    state.room === state.latest
      ? 'Nothing. There is no open conflict, lost work or stuck task.'
      : 'At this point, no task was stuck, and no file was left with a conflict by its last save.'
  return section(
    'Needs you',
    needs.length,
    needs.length === 0 && h('p.calm', {}, calm),
    h('div.stack', {}, needs.slice(0, needsShown).map(needCard)),
    needs.length > needsShown &&
      h('button', { onclick: showMore }, `Show ${counted(needs.length - needsShown, 'further item')}`),
  )
}

/** @param {Need} need */
function keyOf({ key, kind, seq, task, path }) {
  return key ?? `${kind} ${seq} ${task} ${path}`
}

/** @param {Need} need */
function needCard(need) {
  const { kind, text, advice, command, alternatives, buttons = [], seq, path, task } = need
  const key = keyOf(need)
  const isOpen = state.openNeeds.get(key) ?? false
  /** @param {{ target: HTMLDetailsElement }} event */
  const ontoggle = ({ target }) => change({ openNeeds: state.openNeeds.set(key, target.open) })
  const commands = command ? [command, ...(alternatives ?? [])].map(commandRow) : []
  const choices = canAct() ? buttons.map((button) => actionButton(button, { kind: 'choose', need: key, button })) : []
  return h(
    'details.card.need',
    { key, 'data-is': kind, open: isOpen, ontoggle },
    h('summary', {}, badge(kind), path && fileLink(path, seq), task && taskLink(task), text),
    isOpen && seq && diffOf(seq),
    advice && h('p.advice', {}, advice),
    choices.length > 0
      ? [h('div.buttons', {}, choices), h('details.shell', {}, h('summary', {}, 'In a shell'), commands)]
      : commands,
  )
}

/** @param {string} command */
function commandRow(command) {
  return h(
    'div.command',
    {},
    h('code', {}, command),
    h('button', { onclick: (event) => copy(event.target, command) }, 'Copy'),
  )
}

/**
 * Also selects the command, which shows that it worked and helps where the clipboard is closed.
 * @param {Element} button
 * @param {string} command
 */
function copy(button, command) {
  getSelection()?.selectAllChildren(button.previousSibling ?? button)
  navigator.clipboard?.writeText(command).catch(() => {})
}
