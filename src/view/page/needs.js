// What needs a person, each with its diff and the command that repairs it.
import { codeTable } from './code.js'
import { h } from './dom.js'
import { badge, empty, fileLink, more, section, taskLink } from './parts.js'
import { storyOf } from './source.js'
import { change, state } from './state.js'
import { rowsOf, versionAt } from './story.js'

/** @import { Need } from './types.js' */

const MOST_NEEDS = 20
const MOST_DIFF_ROWS = 24
const CONTEXT = 2

export function openNeeds() {
  return state.needs.filter(({ kind, seq }) => kind !== 'overwrite' || !state.dismissed.has(seq))
}

export function needsSection() {
  if (state.room !== state.latest) return section('Needs you', null, empty('This is known only for the latest state.'))
  const needs = openNeeds()
  return section(
    'Needs you',
    needs.length,
    needs.length === 0 && h('p.calm', {}, 'Nothing. There is no open overlap, overwrite, broken merge or stuck task.'),
    needs.slice(0, MOST_NEEDS).map(needCard),
    more(needs.length - MOST_NEEDS),
  )
}

/** @param {Need} need */
function needCard({ kind, text, advice, command, seq, path, task }) {
  const dismiss = () => change({ dismissed: state.dismissed.add(seq) })
  return h(
    'article.card.need',
    { 'data-is': kind },
    h('header', {}, badge(kind), path && fileLink(path, seq), task && taskLink(task)),
    h('p', {}, text),
    path && seq && diffOf(path, seq),
    h('p.advice', {}, advice),
    command &&
      h(
        'div.command',
        {},
        h('code', {}, command),
        h('button', { onclick: (event) => copy(event.target, command) }, 'Copy'),
        kind === 'overwrite' && h('button', { onclick: dismiss }, 'Dismiss'),
      ),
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

/**
 * @param {string} path
 * @param {number} seq
 */
function diffOf(path, seq) {
  const file = state.latest.fileOf.get(seq)
  const story = file && storyOf(file).story
  const index = story ? versionAt(story, seq) : -1
  if (!story || index < 1) return null
  const rows = rowsOf(story, index)
  const near = rows.map((row, at) => {
    const around = rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1)
    return around.some(({ sign }) => sign !== ' ') ? row : null
  })
  const shown = near.filter((row, at) => row || (near[at - 1] && at < near.length - 1))
  if (shown.at(-1) === null) shown.pop()
  const cut = shown.length > MOST_DIFF_ROWS ? [...shown.slice(0, MOST_DIFF_ROWS), null] : shown
  return cut.length > 0 && codeTable(cut, `What the save changed in ${path}`)
}
