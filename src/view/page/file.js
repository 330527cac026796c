// One file, with a slider through its history.
import { codeTable } from './code.js'
import { count, h } from './dom.js'
import { agentName, clock, counted, empty } from './parts.js'
import { storyOf } from './source.js'
import { change, route, state } from './state.js'
import { rowsOf, versionAt } from './story.js'
import { treeSection } from './tree.js'

/** @import { TouchedFile } from './room.js' */
/** @import { Row } from './story.js' */
/** @import { Story } from './types.js' */

const ROWS_AT_ONCE = 600

export function filesView() {
  const { latest, room } = state
  const lastSave = room.items.findLast(({ kind }) => kind === 'write')
  const file = latest.files.get(route().name) ?? latest.fileOf.get(lastSave?.seq ?? 0)
  return [h('div.files', {}, treeSection(file), file && fileSection(file))]
}

/** @param {TouchedFile} file */
function fileSection(file) {
  const { story, error } = storyOf(file)
  return h(
    'section.file',
    { 'aria-label': 'File' },
    h('h2.path', {}, file.path),
    story ? versionView(story) : empty(error ?? 'Loading…'),
  )
}

/** @param {Story} story */
function versionView(story) {
  const { versions, left_out } = story
  if (versions.length === 0) return [empty('The history no longer has this version.')]
  const end = state.room.items.at(-1)?.seq ?? 0
  const last = Math.max(versionAt(story, end), 0)
  const index = Math.max(versionAt(story, Math.min(state.fileAt ?? route().at ?? end, end)), 0)
  const { seq, form, hunks } = versions[index]
  const save = state.latest.items[seq - (state.latest.items[0]?.seq ?? 0)]
  const position = `Version ${count(left_out + index + 1)} of ${count(left_out + last + 1)}`
  const slider = h('input', {
    type: 'range',
    max: last,
    value: index,
    'aria-label': 'Version',
    'aria-valuetext': position,
    // At its end, the slider follows further saves.
    oninput: ({ target: { valueAsNumber: at } }) =>
      change({ fileAt: at === last ? Infinity : versions[at].seq, firstRow: undefined }),
  })
  const origin = save
    ? [
        agentName(save.agent),
        ' at ',
        clock(save),
        `, event ${seq}`,
        hunks.length === 0 && form === 'text' && ', changed nothing',
      ]
    : ['as the room found it']
  return [
    h('div.history', { 'data-seq': seq }, slider, h('p', {}, h('strong', {}, position), h('span.quiet', {}, origin))),
    left_out > 0 && h('p.more', {}, `The first ${counted(left_out, 'version')} are only in the room's history.`),
    form === 'absent' && empty('There was no such file at this point.'),
    form === 'other' &&
      empty('This version is binary, a link or too long to merge, so its characters have no authors.'),
    ...(form === 'other' ? [] : someRows(rowsOf(story, index))),
  ]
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
