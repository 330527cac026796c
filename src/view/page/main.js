// Puts the views together, and draws again after each change.
import { results } from './actions.js'
import { boardView } from './board.js'
import { channelPanel, writeTo } from './channel.js'
import { h, reconcile } from './dom.js'
import { filesView, revealChange } from './file.js'
import { noticeBar, topBar } from './header.js'
import { openNeeds } from './needs.js'
import { overview } from './overview.js'
import { counted, empty } from './parts.js'
import { fillNearBlocks } from './patch.js'
import { reviewView, stepByKey } from './review.js'
import { keepingPlace, revealChosen } from './scrolling.js'
import { follow } from './source.js'
import { address, change, choicesOfOneView, route, setup, state } from './state.js'
import { timelineView } from './timeline.js'

/** @type {Map<string, () => import('./dom.js').Child[]>} */
const VIEWS = new Map(
  Object.entries({ overview, review: reviewView, files: filesView, timeline: timelineView, board: boardView }),
)
if (setup.recording) VIEWS.delete('review')

function draw() {
  const { isLoaded, latest } = state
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
  const content = isLoaded
    ? VIEWS.get(current)?.()
    : [empty(`Loading: ${counted(latest.items.length, 'event')} so far…`)]
  document.title = `${needs > 0 ? `(${needs}) ` : ''}${setup.title} · agentroom`
  // In a narrow window the channel lies below the view.
  const toChannel = () =>
    setup.recording ? document.querySelector('aside')?.scrollIntoView() : writeTo(state.recipient)
  const parts = [
    topBar(),
    noticeBar(),
    h('nav', {}, tabs, h('button', { onclick: toChannel }, 'Channel')),
    h('main', { key: current }, content),
    channelPanel(),
    results(),
  ]
  keepingPlace(() => reconcile(document.body, parts))
  revealChange()
  fillNearBlocks()
}

let frame = 0
addEventListener('statechange', () => {
  cancelAnimationFrame(frame)
  frame = requestAnimationFrame(draw)
})
addEventListener('hashchange', () => {
  change(choicesOfOneView())
  requestAnimationFrame(revealChosen)
})
addEventListener('resize', () => change({}))
addEventListener('scroll', fillNearBlocks, { capture: true, passive: true })
addEventListener('keydown', stepByKey)
draw()
follow()
