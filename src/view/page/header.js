// What stands above every view.
import { h } from './dom.js'
import { badge, prose } from './parts.js'
import { replayBar } from './replay.js'
import { address, setup, state } from './state.js'

function modeOfPage() {
  if (setup.recording) return 'replay'
  if (state.trouble) return 'offline'
  return state.room === state.latest ? 'live' : 'earlier'
}

export function topBar() {
  const { check } = state.room
  const branch = shownBranch()
  return h(
    'header.top',
    {},
    h('h1', {}, h('span.quiet', {}, 'agentroom'), setup.title),
    badge(modeOfPage()),
    branch && h('span.path.branch', { title: 'Branch' }, branch),
    check &&
      h(
        'a',
        { href: address('overview'), title: check.detail },
        h(
          'span.badge',
          { 'data-is': check.passed ? 'passed' : 'failed' },
          check.passed ? 'check passed' : 'check failed',
        ),
      ),
    replayBar(),
  )
}

function shownBranch() {
  const { room, latest, present } = state
  const next = latest.items.slice(room.items.length).find(({ kind }) => kind === 'branch')
  return next ? next.previous : (present.branch ?? room.switched?.branch)
}

export function noticeBar() {
  const notice = state.trouble || setup.notice
  const next = (state.room.items.at(-1)?.seq ?? 0) + Number(state.room === state.latest)
  const caption = Object.entries(state.present.captions).findLast(([seq]) => Number(seq) <= next)?.[1]
  return h(
    'div.notice',
    { role: 'status', 'data-is': modeOfPage() },
    notice && prose(notice),
    caption && h('p.caption', {}, caption),
  )
}
