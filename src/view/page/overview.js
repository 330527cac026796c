// The room at a glance.
import { agentsSection } from './agents.js'
import { diffOf } from './diff.js'
import { h } from './dom.js'
import { needsSection } from './needs.js'
import { agentName, badge, clock, fileLink, section } from './parts.js'
import { state } from './state.js'
import { treeSection } from './tree.js'

export function overview() {
  return [needsSection(), checkSection(), agentsSection(), h('div.pair', {}, treeSection(), mergeSection())]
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
