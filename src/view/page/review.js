// All of one agent's uncommitted work as one diff.
import { h } from './dom.js'
import { agentName, counted, empty, section } from './parts.js'
import { goToChange, patchCard, pathOf, tally } from './patch.js'
import { ask, settled } from './source.js'
import { address, canAct, change, route, state } from './state.js'
import { verdictButtons, verdictView } from './verdict.js'

/** @import { FilePatch, Preview } from './types.js' */

/** @type {Record<string, number>} */
const STEPS = { n: 1, j: 1, p: -1, k: -1 }

export function reviewView() {
  const agent = route().name
  const authors = [...state.latest.agents.values()].filter(({ hasChangedFiles }) => hasChangedFiles)
  const links = authors.map(({ name }) =>
    h(
      'a.button',
      { key: name, href: address('review', { name }), 'aria-current': name === agent && 'true' },
      agentName(name),
    ),
  )
  const chooser = section(
    'Review',
    null,
    authors.length > 0 ? h('div.buttons', {}, links) : empty('Nobody has changed a file yet.'),
  )
  if (!agent) return [chooser, authors.length > 0 && empty('Choose whose uncommitted work to review.')]
  if (state.verdict) return [chooser, ...verdictView(agent, state.verdict)]
  if (!state.review) load(agent)
  const { value, error } = state.review ?? {}
  return [chooser, ...(value ? workView(agent, value) : [empty(error ?? 'Loading…')])]
}

/** @param {string} agent */
async function load(agent) {
  const loading = { ...state.review }
  state.review = loading
  const review = await settled(ask('/commit', { mount: state.mount, agent }))
  if (state.review === loading) change({ review })
}

/**
 * @param {string} agent
 * @param {Preview} review
 */
function workView(agent, review) {
  const { agents, files, notes, seq } = review
  const later = state.latest.items.slice(state.latest.items.findLastIndex((item) => item.seq <= seq) + 1)
  const isBehind = later.some(
    (item) => agents.includes(item.agent) && ['write', 'delete', 'rename'].includes(item.kind),
  )
  const viewed = files.filter((file) => isViewed(agent, file)).length
  const summary = section(
    `Uncommitted work of ${agent}`,
    null,
    files.length > 0 &&
      h(
        'header.summary',
        {},
        h('span', {}, `${counted(files.length, 'file')}, ${viewed} viewed`),
        tally(files),
        h('span.quiet.keys', {}, h('kbd', {}, 'n'), ' next change ', h('kbd', {}, 'p'), ' previous'),
      ),
    notes.map((note) => h('p.warning', {}, note)),
    canAct() && verdictButtons(agent, review),
  )
  const cards = files.map((file) =>
    patchCard(file, { agent, control: viewedBox(agent, file), isFolded: isViewed(agent, file) }),
  )
  // It does not change under the reader.
  const refresh =
    isBehind && h('button.primary.floating', { onclick: () => load(agent) }, `${agent} has saved since. Show it`)
  return [summary, h('div.stack', {}, cards), refresh]
}

/**
 * @param {string} agent
 * @param {FilePatch} file
 */
function isViewed(agent, file) {
  return localStorage.getItem(`viewed ${agent} ${pathOf(file)}`) === file.digest
}

/**
 * @param {string} agent
 * @param {FilePatch} file
 */
function viewedBox(agent, file) {
  /** @param {{ target: HTMLInputElement }} event */
  const onchange = ({ target }) => {
    localStorage.setItem(`viewed ${agent} ${pathOf(file)}`, target.checked ? file.digest : '')
    change({})
  }
  return h('label.viewed', {}, h('input', { type: 'checkbox', checked: isViewed(agent, file), onchange }), 'Viewed')
}

/** @param {KeyboardEvent} event */
export function stepByKey({ key, target, ctrlKey, metaKey, altKey }) {
  const isTyping = target instanceof Element && target.matches('textarea, input:not([type=checkbox])')
  if (route().view === 'review' && key in STEPS && !isTyping && !ctrlKey && !metaKey && !altKey) goToChange(STEPS[key])
}
