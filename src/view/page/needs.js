// What needs a person, each with its diff and the command that repairs it.
import { diffOf } from './diff.js'
import { h } from './dom.js'
import { badge, fileLink, more, section, taskLink } from './parts.js'
import { state } from './state.js'

/** @import { Need } from './types.js' */

const MOST_NEEDS = 20

export function openNeeds() {
  return state.room === state.latest ? state.needs : needsBackThen()
}

/**
 * The log does not say when something was repaired, so this is what each file's last save had left.
 * @returns {Need[]}
 */
function needsBackThen() {
  return [...state.room.files.values()].flatMap(({ path, conflicts }) =>
    conflicts.map(({ seq, kind, agent, detail }) => {
      return { kind, text: `Saved by ${agent}, ${detail}.`, advice: '', command: null, seq, path, task: null }
    }),
  )
}

export function needsSection() {
  const needs = openNeeds()
  const calm =
    state.room === state.latest
      ? 'Nothing. There is no open conflict, lost work or stuck task.'
      : 'At this point, no file was left with a conflict by its last save.'
  return section(
    'Needs you',
    needs.length,
    needs.length === 0 && h('p.calm', {}, calm),
    needs.slice(0, MOST_NEEDS).map(needCard),
    more(needs.length - MOST_NEEDS),
  )
}

/**
 * Only the most pressing one starts open, so that the agents stay in sight.
 * @param {Need} need
 * @param {number} index
 */
function needCard({ kind, text, advice, command, alternatives, seq, path, task }, index) {
  return h(
    'details.card.need',
    { 'data-is': kind, open: index === 0 },
    h('summary', {}, badge(kind), path && fileLink(path, seq), task && taskLink(task), text),
    seq && diffOf(seq),
    advice && h('p.advice', {}, advice),
    command && [command, ...(alternatives ?? [])].map(commandRow),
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
