// The files that were touched, by folder, each with who saved it how often.
import { h } from './dom.js'
import { agentName, badge, colourOf, counted, empty, more, section } from './parts.js'
import { address, change, state } from './state.js'

/** @import { Shape } from './dom.js' */
/** @import { TouchedFile } from './room.js' */

const MOST_FILES = 200
const FILTER_FROM = 15

/** @param {TouchedFile} [open] */
export function treeSection(open) {
  const { room, fileFilter } = state
  const matching = withStepsUnderWay(room.files).filter(({ path }) => path.includes(fileFilter))
  const recent = matching.sort((a, b) => b.last.seq - a.last.seq).slice(0, MOST_FILES)
  const entries = recent.map((file) => ({ file, names: file.path.split('/') }))
  const filter = h('input', {
    type: 'search',
    placeholder: 'Filter by path',
    'aria-label': 'Filter by path',
    value: fileFilter,
    oninput: (event) => change({ fileFilter: event.target.value }),
  })
  return section(
    'Touched files',
    room.files.size,
    room.files.size >= FILTER_FROM && filter,
    recent.length > 0
      ? h('div.card.tree', {}, folder(entries, open))
      : empty(fileFilter ? 'No path matches.' : 'No file has been saved yet.'),
    more(matching.length - MOST_FILES),
  )
}

/**
 * A new file, a delete or a rename gets its event only after a second.
 * @param {Map<string, TouchedFile>} touched
 */
function withStepsUnderWay(touched) {
  const files = new Map(touched)
  for (const { agent, path, is_removed, to } of state.room === state.latest ? state.present.under_way : []) {
    const kind = to ? 'rename' : is_removed ? 'delete' : 'write'
    const last = { seq: Number.MAX_SAFE_INTEGER, time: '', agent, kind, detail: '' }
    const saves = files.get(path)?.saves ?? new Map([[agent, to ? 0 : 1]])
    files.delete(path)
    files.set(to ?? path, { path: to ?? path, saves, writes: [], last, conflicts: [] })
  }
  return [...files.values()]
}

/**
 * @param {{ file: TouchedFile, names: string[] }[]} entries
 * @param {TouchedFile} [open]
 * @returns {Shape}
 */
function folder(entries, open) {
  const sorted = entries.toSorted((a, b) => a.names[0].localeCompare(b.names[0]))
  const folders = Map.groupBy(
    sorted.filter(({ names }) => names.length > 1),
    ({ names }) => names[0],
  )
  const folderRows = [...folders].map(([name, inside]) => {
    const below = inside.map(({ file, names }) => ({ file, names: names.slice(1) }))
    return h('li', { key: `${name}/` }, h('span.folder', {}, `${name}/`), folder(below, open))
  })
  const files = sorted.filter(({ names }) => names.length === 1)
  return h(
    'ul',
    {},
    folderRows,
    files.map(({ file, names }) => fileRow(file, names[0], open)),
  )
}

/**
 * @param {TouchedFile} file
 * @param {string} name
 * @param {TouchedFile} [open]
 */
function fileRow({ path, saves, last, move }, name, open) {
  const today = state.latest.fileOf.get(last.seq) ?? state.latest.files.get(path) ?? state.latest.formerNames.get(path)
  const shares = [...saves].sort((a, b) => b[1] - a[1])
  const bar = shares.map(([agent, share]) => h(`i.${colourOf(agent)}`, { '--share': share }))
  const link = h(
    'a',
    {
      href: address('files', { name: today?.path ?? path }),
      title: shares.map(([agent, share]) => `${agent}: ${counted(share, 'save')}`).join('\n'),
      'aria-current': !!open && today === open && 'true',
    },
    h('span.path', {}, name),
    last.kind === 'delete' && badge('deleted'),
    (move || last.kind === 'rename') && last.kind !== 'delete' && badge('moved'),
    h('span.savers', {}, agentName(shares[0][0]), shares.length > 1 && `+${shares.length - 1}`),
    h('span.shares', {}, bar),
  )
  return h('li', { key: name }, link)
}
