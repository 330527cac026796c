// The room at a glance.
import { agentsSection } from './agents.js'
import { diffOf } from './diff.js'
import { h } from './dom.js'
import { needsSection } from './needs.js'
import { agentName, badge, clock, fileLink, section } from './parts.js'
import { state } from './state.js'
import { treeSection } from './tree.js'

export function overview() {
  return [
    needsSection(),
    checkSection(),
    agentsSection(),
    machinesSection(),
    h('div.pair', {}, treeSection(), mergeSection()),
  ]
}

function checkSection() {
  const { check } = state.room
  if (!check) return null
  return section(
    'Last check',
    null,
    h('p', {}, badge(check.passed ? 'passed' : 'failed'), ` ${check.detail}, at `, clock(check)),
    check.output && h('pre.card.words', {}, check.output),
  )
}

function machinesSection() {
  const machines = state.room === state.latest ? state.present.machines : []
  const cards = machines.map(({ name, is_connected, summary }) =>
    h(
      'article.card.machine',
      { key: name },
      h('header', {}, h('strong', {}, name), badge(is_connected ? 'live' : 'offline')),
      h('p.quiet', {}, summary),
    ),
  )
  return cards.length > 0 && section('Machines', cards.length, h('div.agents', {}, cards))
}

/** The last merge that went well. */
function mergeSection() {
  const merge = state.room.cleanMerges.at(-1)
  if (!merge?.path) return null
  const teammates = (merge.with ?? []).flatMap((name, index) => [index > 0 && ', ', agentName(name)])
  const words = [
    agentName(merge.agent),
    ' saved ',
    fileLink(merge.path, merge.seq),
    ' without having seen the work of ',
  ]
  return section('Last merge', null, diffOf(merge.seq), h('p.quiet', {}, words, teammates, '. Both were kept.'))
}
