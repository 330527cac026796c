// What one save changed, among the lines around it.
import { codeTable } from './code.js'
import { storyAround } from './source.js'
import { state } from './state.js'
import { rowsOf, versionAt } from './story.js'

/** @import { Row } from './story.js' */

const MOST_ROWS = 24
const CONTEXT = 3

/** @param {number} seq The save, or an event that it caused. Of a conflict, only its own lines are shown. */
export function diffOf(seq) {
  const file = state.latest.fileOf.get(seq)
  const story = file && storyAround(file, seq).value
  const index = story ? versionAt(story, seq) : -1
  if (!story || index < 1) return null
  const rows = rowsOf(story, index)
  const marks = linesInDispute(seq)
  /** @param {Row} row */
  const isChange = ({ sign }) => sign !== ' '
  const wanted = marks.length > 0 ? aroundLines(rows, marks) : rows.map(isChange)
  const near = rows.map((row, at) =>
    wanted.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1).includes(true) ? row : null,
  )
  const shown = near.filter((row, at) => row || near[at - 1])
  if (shown.at(-1) === null) shown.pop()
  const cut = shown.length > MOST_ROWS ? [...shown.slice(0, MOST_ROWS), null] : shown
  return cut.length > 0 && codeTable(cut, `What the save changed in ${file.path}`)
}

/** @param {number} seq */
function linesInDispute(seq) {
  const { items } = state.latest
  const { line, places = [] } = items[seq - (items[0]?.seq ?? 0)] ?? {}
  return [line, ...places.flatMap((place) => [place.line, place.comment_line])].flatMap((number) => number ?? [])
}

/**
 * Marks those lines, and the changed ones that follow each without a gap.
 * @param {Row[]} rows
 * @param {number[]} numbers
 */
function aroundLines(rows, numbers) {
  let isWithin = false
  return rows.map(({ sign, number }) => {
    isWithin = numbers.includes(number ?? 0) || (isWithin && sign !== ' ')
    return isWithin
  })
}
