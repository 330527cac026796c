// Puts the views together, and draws again after each change.
import { boardView } from './board.js'
import { channelPanel } from './channel.js'
import { h, reconcile } from './dom.js'
import { filesView, revealChange } from './file.js'
import { openNeeds } from './needs.js'
import { overview } from './overview.js'
import { counted, empty, prose } from './parts.js'
import { replayBar } from './replay.js'
import { follow } from './source.js'
import { address, change, choicesOfOneView, route, setup, state } from './state.js'
import { timelineView } from './timeline.js'

const VIEWS = new Map([
  ['overview', overview],
  ['files', filesView],
  ['timeline', timelineView],
  ['board', boardView],
])

function draw() {
  const { trouble, isLoaded, latest } = state
  const needs = openNeeds().length
  const current = VIEWS.has(route().view) ? route().view : 'overview'
  const tabs = [...VIEWS.keys()].map((view) => {
    const props = { href: address(view), 'aria-current': view === current && 'page' }
    return h(
      'a',
      props,
      view,
      view === 'overview' && needs > 0 && h('span.count.urgent', { title: 'Needs you' }, needs),
    )
  })
  const mode = setup.recording ? 'replay' : trouble ? 'offline' : state.room === latest ? 'live' : 'earlier'
  const content = isLoaded
    ? VIEWS.get(current)?.()
    : [empty(`Loading: ${counted(latest.items.length, 'event')} so far…`)]
  const notice = trouble || setup.notice
  document.title = `${needs > 0 ? `(${needs}) ` : ''}${setup.title} · agentroom`
  reconcile(document.body, [
    h(
      'header.top',
      {},
      h('h1', {}, h('span.quiet', {}, 'agentroom'), setup.title),
      h('span.badge', { 'data-is': mode }, mode),
      replayBar(),
    ),
    h('div.notice', { role: 'status', 'data-is': mode }, notice && prose(notice)),
    h('nav', {}, tabs, h('button', { onclick: goToChannel }, 'Channel')),
    h('main', {}, content),
    channelPanel(),
  ])
  revealChange()
}

/** In a narrow window it lies below the view. */
function goToChannel() {
  document.querySelector('aside')?.scrollIntoView()
  document.querySelector('textarea')?.focus()
}

let frame = 0
addEventListener('statechange', () => {
  cancelAnimationFrame(frame)
  frame = requestAnimationFrame(draw)
})
addEventListener('hashchange', () => {
  change({ ...choicesOfOneView(), fileFilter: state.fileFilter })
  requestAnimationFrame(() => document.querySelector('.task')?.scrollIntoView({ block: 'nearest' }))
})
addEventListener('resize', () => change({}))
draw()
follow()
