// One file, with a slider through its history.
import { codeTable } from './code.js'
import { count, h } from './dom.js'
import { agentName, clock, counted, empty } from './parts.js'
import { storyAround } from './source.js'
import { change, route, state } from './state.js'
import { rowsOf, versionAt } from './story.js'
import { treeSection } from './tree.js'

/** @import { TouchedFile } from './room.js' */
/** @import { Row } from './story.js' */
/** @import { Story } from './types.js' */

const ROWS_AT_ONCE = 600

export function filesView() {
  const { latest, room } = state
  const { name, at } = route()
  const lastSave = room.items.findLast(({ kind }) => kind === 'write')
  const ofEvent = latest.fileOf.get(at ?? 0)
  const named = ofEvent ?? latest.files.get(name) ?? latest.formerNames.get(name)
  state.openFile ??= name ? named : (latest.fileOf.get(lastSave?.seq ?? 0) ?? latest.files.values().next().value)
  const file = state.openFile
  return [
    h(
      'div.files',
      {},
      treeSection(file),
      file ? fileSection(file) : name && empty(`Nobody has touched ${name} so far.`),
    ),
  ]
}

/** @param {TouchedFile} file */
function fileSection(file) {
  const end = state.room.items.at(-1)?.seq ?? 0
  const at = Math.min(state.fileAt ?? route().at ?? end, end)
  const { value: story, error } = storyAround(file, at)
  const all = storyAround(file, end).value
  const total = all && all.left_out + versionAt(all, end) + 1
  return h(
    'section.file',
    { 'aria-label': 'File' },
    h('h2.path', {}, file.path, file.move && h('span.quiet', {}, ` was ${file.move.from}`)),
    story ? versionView(story, at, end, total) : empty(error ?? 'Loading…'),
  )
}

/**
 * @param {Story} story
 * @param {number} at The event after which the file is shown.
 * @param {number} end The last event of the room that is shown.
 * @param {number} [total] How many versions the file has by then.
 */
function versionView(story, at, end, total) {
  const { versions, left_out } = story
  if (versions.length === 0) return [empty('The history no longer has this version.')]
  const index = versionAt(story, at)
  if (index < 0) return [empty('There was no such file at this point.')]
  const last = versionAt(story, end)
  const hasLater = left_out + last + 1 < (total ?? 0)
  const { seq, form } = versions[index]
  const save = state.latest.items[seq - (state.latest.items[0]?.seq ?? 0)]
  const position = `Version ${count(left_out + index + 1)} of ${count(total ?? left_out + last + 1)}`
  /** @param {number} fileAt */
  const show = (fileAt) => change({ fileAt, firstRow: undefined })
  const slider = h('input', {
    type: 'range',
    max: last,
    value: index,
    'aria-label': 'Version',
    'aria-valuetext': position,
    // At its end, the slider follows further saves.
    oninput: ({ target: { valueAsNumber: to } }) => show(to === last && !hasLater ? Infinity : versions[to].seq),
  })
  const origin = save
    ? [agentName(save.agent), ' at ', clock(save), `, event ${seq}`, unseenChange(story, index)]
    : ['as the room found it']
  return [
    h('div.history', { 'data-seq': seq }, slider, h('p', {}, h('strong', {}, position), h('span.quiet', {}, origin))),
    h(
      'div.buttons',
      {},
      left_out > 0 && h('button', { onclick: () => show(versions[0].seq - 1) }, counted(left_out, 'earlier version')),
      hasLater && h('button', { onclick: () => show(Infinity) }, 'Latest version'),
    ),
    form === 'absent' && empty('There was no such file at this point.'),
    form === 'other' && empty('This version is binary, a link or too long, so no authors are shown.'),
    ...(form === 'other' ? [] : someRows(rowsOf(story, index))),
  ]
}

/**
 * What a save did that its lines do not show.
 * @param {Story} story
 * @param {number} index
 */
function unseenChange({ versions, left_out }, index) {
  const { form, hunks, line_ends } = versions[index]
  const before = index > 0 ? versions[index - 1] : undefined
  if (form !== 'text' || (!before && left_out > 0)) return ''
  if (before?.form !== 'text') return hunks.length === 0 && ', made it, empty'
  const [old, now] = [before.line_ends, line_ends].map((ends) => ends && nameOfEnds(ends))
  if (old && now && old !== now) return `, changed its line ends from ${old} to ${now}`
  return (
    hunks.length === 0 &&
    (String(before.line_ends) === String(line_ends) ? ', changed no line' : ', changed only line breaks')
  )
}

/** @param {[number, number]} ends */
function nameOfEnds([bare, withReturn]) {
  return [bare > 0 && 'LF', withReturn > 0 && 'CRLF'].filter(Boolean).join(' and ')
}

/**
 * Of a long file, the part with the first change.
 * @param {Row[]} rows
 */
function someRows(rows) {
  const changed = Math.max(
    rows.findIndex(({ sign }) => sign !== ' '),
    0,
  )
  const first = state.firstRow ?? changed - (changed % ROWS_AT_ONCE)
  /** @type {(label: string, firstRow: number) => import('./dom.js').Child} */
  const pager = (label, firstRow) =>
    firstRow >= 0 && firstRow < rows.length && h('button', { onclick: () => change({ firstRow }) }, label)
  return [
    pager('Earlier lines', first - ROWS_AT_ONCE),
    rows.length > 0 && codeTable(rows.slice(first, first + ROWS_AT_ONCE), 'Lines'),
    pager('Later lines', first + ROWS_AT_ONCE),
  ]
}

let revealed = ''

/** Scrolls to what a version changed, once when it comes into view. */
export function revealChange() {
  const version = document.querySelector('.history')?.getAttribute('data-seq') ?? ''
  const row = document.querySelector('.file tr:is([data-sign="+"], [data-sign="-"])')
  const box = row?.closest('.code')
  if (version !== revealed && box && row instanceof HTMLElement) box.scrollTop = row.offsetTop - box.clientHeight / 3
  revealed = version
}
