// The files of a review or a preview. Only those near the window have their lines in the page.
import { act } from './actions.js'
import { submitOnEnter } from './channel.js'
import { coloured } from './colours.js'
import { count, h } from './dom.js'
import { badge, clock, counted } from './parts.js'
import { canAct, change, state } from './state.js'

/** @import { Part, Shape } from './dom.js' */
/** @import { FilePatch, PatchHunk } from './types.js' */

/** @typedef {{ sign: string, old?: number, new?: number, text: string, end: string, parts?: Part[] }} PatchRow */
/** @typedef {{ rows: PatchRow[], isNear: boolean, followsGap: boolean, drawn?: { of: string, shape: Shape } }} Block */

const BLOCK_ROWS = 200
const NEAR_PIXELS = 1200
const QUOTED = 120
/** @type {Record<string, string>} */
const MODES = { 100644: 'file', 100755: 'executable', 120000: 'link', 160000: 'submodule' }

/** @type {WeakMap<FilePatch, Block[]>} */
const blocksOfFile = new WeakMap()
/** Those in the page, by the ids of their elements. @type {Map<string, Block>} */
const blocksById = new Map()

/** @param {FilePatch} file */
export function pathOf(file) {
  return (file.new ?? file.old)?.path ?? ''
}

/** @param {FilePatch} file */
function blocksOf(file) {
  const blocks = blocksOfFile.get(file) ?? file.hunks.flatMap(blocksOfHunk)
  blocksOfFile.set(file, blocks)
  return blocks
}

/**
 * @param {PatchHunk} hunk
 * @returns {Block[]}
 */
function blocksOfHunk({ starts, lines }) {
  let [before, after] = starts
  const rows = lines.map((line) => {
    const [sign, text, end] = [line[0], line.slice(1).replace(/\r?\n$/, ''), /\r?\n$/.exec(line)?.[0] ?? '']
    return { sign, text, end, old: sign === '+' ? undefined : before++, new: sign === '-' ? undefined : after++ }
  })
  return Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) }, (_, at) => ({
    rows: rows.slice(at * BLOCK_ROWS, (at + 1) * BLOCK_ROWS),
    isNear: false,
    followsGap: at === 0 && starts[1] > 1,
  }))
}

/** @param {FilePatch[]} files */
export function tally(files) {
  const signs = files.flatMap(blocksOf).flatMap(({ rows }) => rows.map(({ sign }) => sign))
  const [added, removed] = ['+', '-'].map((wanted) => count(signs.filter((sign) => sign === wanted).length))
  return h('span.tally', {}, h('ins', {}, `+${added}`), h('del', {}, `−${removed}`))
}

/**
 * What the lines do not say.
 * @param {FilePatch} file
 */
function remarks(file) {
  const { old, new: now, is_binary } = file
  const rows = blocksOf(file).flatMap((block) => block.rows)
  /** @param {string} side */
  const endsOf = (side) => {
    const ends = new Set(
      rows.filter(({ sign, end }) => sign !== side && end).map(({ end }) => (end === '\n' ? 'LF' : 'CRLF')),
    )
    return [...ends].sort().join(' and ')
  }
  const [before, after] = ['+', '-'].map(endsOf)
  return [
    !old && badge('new'),
    !now && badge('deleted'),
    old &&
      now &&
      old.path !== now.path &&
      h('span.quiet', {}, badge('renamed'), ' from ', h('span.path', {}, old.path)),
    old && now && old.mode !== now.mode && h('span.quiet', {}, `${MODES[old.mode]} → ${MODES[now.mode]}`),
    !old && now?.mode !== '100644' && h('span.quiet', {}, MODES[now?.mode ?? '']),
    before && after && before !== after && h('span.quiet', {}, `line ends ${before} → ${after}`),
    is_binary &&
      h(
        'span.quiet',
        {},
        `binary, ${[old, now].flatMap((side) => (side ? counted(side.bytes, 'byte') : [])).join(' → ')}`,
      ),
    !old && now?.bytes === 0 && h('span.quiet', {}, 'empty'),
  ]
}

/**
 * @param {FilePatch} file
 * @param {{ agent: string, control?: Shape, isFolded?: boolean }} options Comments go to `agent`, if there is one.
 */
export function patchCard(file, { agent, control, isFolded }) {
  const path = pathOf(file)
  const blocks = isFolded ? [] : blocksOf(file)
  return h(
    'article.patch',
    { key: path, id: `patch-${file.digest}`, 'aria-label': path },
    h(
      'header',
      { tabindex: -1 },
      h('strong.path', {}, path),
      remarks(file),
      file.hunks.length > 0 && tally([file]),
      control,
    ),
    blocks.map((block, at) => blockView(block, `block-${file.digest}-${at}`, path, agent)),
  )
}

/**
 * @param {Block} block
 * @param {string} id
 * @param {string} path
 * @param {string} agent
 */
function blockView(block, id, path, agent) {
  blocksById.set(id, block)
  const props = { id, tabindex: -1, '--rows': block.rows.length, 'data-gap': block.followsGap }
  if (!block.isNear) return h('div.hunk.far', props)
  const comments = state.latest.messages.filter(
    (it) => it.agent === 'user' && it.to === agent && it.message?.startsWith(`On ${path}, `),
  )
  const of = `${comments.length} ${state.commentAt} ${canAct()}`
  if (block.drawn?.of !== of) {
    colour(block.rows, path)
    const rows = block.rows.flatMap((row) => {
      const place = `On ${path}, ${row.new ? `line ${row.new}` : `removed line ${row.old}`} (${row.text.trim().slice(0, QUOTED)}): `
      const said = comments.filter(({ message }) => message?.startsWith(place))
      return [
        patchRow(row, agent && canAct() ? place : ''),
        ...said.map((item) => h('div.comment', {}, clock(item), h('p.words', {}, item.message?.slice(place.length)))),
        ...(state.commentAt === place ? [commentForm(place, agent)] : []),
      ]
    })
    block.drawn = { of, shape: h('div.hunk', props, rows) }
  }
  return block.drawn.shape
}

/**
 * Each side is coloured as the text that it is.
 * @param {PatchRow[]} rows
 * @param {string} path
 */
function colour(rows, path) {
  for (const other of rows[0].parts ? [] : ['+', '-']) {
    const side = rows.filter(({ sign }) => sign !== other)
    coloured(
      side.map(({ text }) => text),
      path,
    ).forEach((parts, at) => Object.assign(side[at] ?? {}, { parts }))
  }
}

/**
 * @param {PatchRow} row
 * @param {string} place How a comment names it, if it can have one.
 */
function patchRow({ sign, old, new: now, end, parts = [] }, place) {
  const comment = () => {
    change({ commentAt: place })
    requestAnimationFrame(() => /** @type {HTMLElement | null} */ (document.querySelector('.hunk textarea'))?.focus())
  }
  const label = `Comment on ${now ? 'line' : 'removed line'} ${now ?? old}`
  return h(
    'div.row',
    { 'data-sign': sign },
    h('span.number', {}, old && String(old)),
    h('span.number', {}, now && String(now)),
    place ? h('button.sign', { 'aria-label': label, title: label, onclick: comment }, sign) : h('span.sign', {}, sign),
    h('span.text', {}, parts, end !== '\n' && sign !== ' ' && h('span.ending', {}, end ? 'CRLF' : 'no line break')),
  )
}

/**
 * @param {string} place
 * @param {string} agent
 */
function commentForm(place, agent) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault()
    act('Comment', { kind: 'say', message: place + event.target.comment.value, to: agent })
    change({ commentAt: '' })
  }
  const field = {
    name: 'comment',
    rows: 2,
    required: true,
    placeholder: `Tell ${agent}…`,
    'aria-label': 'Comment',
    onkeydown: submitOnEnter,
  }
  return h(
    'form.comment',
    { key: place, onsubmit },
    h('textarea', field),
    h(
      'div.buttons',
      {},
      h('button.primary', {}, 'Send'),
      h('button', { type: 'button', onclick: () => change({ commentAt: '' }) }, 'Cancel'),
    ),
  )
}

/** To be called after each drawing and scrolling. */
export function fillNearBlocks() {
  const near = [...document.querySelectorAll('.hunk.far')].filter((element) => {
    const { top, bottom } = element.getBoundingClientRect()
    return bottom > -NEAR_PIXELS && top < innerHeight + NEAR_PIXELS
  })
  near.forEach(({ id }) => Object.assign(blocksById.get(id) ?? {}, { isNear: true }))
  if (near.length > 0) change({})
}

/** @param {number} step 1 for the next change, and -1 for the one before. */
export function goToChange(step) {
  const stops = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('.hunk, .patch:not(:has(.hunk)) > header')])
  const at = stops.findIndex((stop) => stop.contains(document.activeElement))
  const next = at < 0 ? stops.find((stop) => stop.getBoundingClientRect().bottom > innerHeight / 4) : stops[at + step]
  next?.focus({ preventScroll: true })
  next?.scrollIntoView({ block: 'start' })
}
