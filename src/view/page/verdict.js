// What is done with reviewed work: a commit, a branch or an undo, each after its preview.
import { act } from './actions.js'
import { h } from './dom.js'
import { counted, empty, pathName, section } from './parts.js'
import { patchCard, pathOf, tally } from './patch.js'
import { ask, settled } from './source.js'
import { change, state } from './state.js'

/** @import { Preview } from './types.js' */

const MOST_NAMED = 12

/**
 * @param {string} agent
 * @param {Preview} review
 */
export function verdictButtons(agent, review) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault()
    preview('commit', agent, event.target.branch.value.trim())
  }
  // A commit to HEAD is just what has been reviewed.
  const commit = () => change({ verdict: { kind: 'commit', value: review } })
  return h(
    'div.buttons',
    {},
    review.state && h('button.primary', { onclick: commit }, 'Commit…'),
    review.state &&
      h(
        'form.inline',
        { onsubmit },
        h('input', { name: 'branch', required: true, placeholder: 'branch', 'aria-label': 'Branch' }),
        h('button', {}, 'Put on a branch…'),
      ),
    h('button', { onclick: () => preview('undo', agent) }, 'Undo…'),
  )
}

/**
 * @param {'commit' | 'undo'} kind
 * @param {string} agent
 * @param {string} [branch]
 */
async function preview(kind, agent, branch) {
  const verdict = { kind, branch }
  change({ verdict })
  const fetched = await settled(ask(`/${kind}`, { mount: state.mount, agent, branch }))
  if (state.verdict === verdict) change({ verdict: { ...verdict, ...fetched } })
}

/**
 * @param {string} agent
 * @param {NonNullable<typeof state.verdict>} verdict
 */
export function verdictView(agent, { kind, branch, value, error }) {
  const title = kind === 'undo' ? `Undo the work of ${agent}` : `Commit to ${branch ?? state.present.branch ?? 'HEAD'}`
  const cancel = h('button', { type: 'button', onclick: () => change({ verdict: undefined }) }, 'Cancel')
  if (!value) return [section(title, null, empty(error ?? 'Working out the preview…'), cancel)]
  const { agents, files, notes, state: previewed } = value
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = async (event) => {
    event.preventDefault()
    const form = event.target
    if (!previewed || form.ariaBusy) return
    form.ariaBusy = 'true'
    const action = kind === 'undo' ? { kind, agent } : { kind, agents, branch, message: form.message.value }
    const { outcome } = await act(title, { ...action, state: previewed })
    form.ariaBusy = null
    if (outcome) change({ verdict: undefined, review: undefined })
  }
  const names = files.slice(0, MOST_NAMED).map((file) => pathName(pathOf(file)))
  const form = h(
    'form.card.verdict',
    { onsubmit },
    h(
      'header',
      {},
      `${kind === 'undo' ? 'This changes' : 'The commit has'} ${counted(files.length, 'file')}`,
      tally(files),
      names,
      files.length > MOST_NAMED && '…',
    ),
    notes.map((note) => h('p.warning', {}, note)),
    kind === 'commit' &&
      previewed &&
      h('textarea', {
        name: 'message',
        rows: 3,
        required: true,
        placeholder: 'Commit message',
        'aria-label': 'Commit message',
      }),
    kind === 'commit' && h('p.quiet', {}, 'The working files stay as they are, and no hook runs.'),
    h('div.buttons', {}, previewed && h('button.primary', {}, kind === 'undo' ? 'Undo it' : 'Commit it'), cancel),
  )
  return [
    section(title, null, form),
    h(
      'div.stack',
      {},
      files.map((file) => patchCard(file, { agent: '' })),
    ),
  ]
}
