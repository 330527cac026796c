// What one save changed, among the lines around it.
import { codeTable } from './code.js'
import { storyOf } from './source.js'
import { state } from './state.js'
import { rowsOf, versionAt } from './story.js'

const MOST_ROWS = 24
const CONTEXT = 3

/** @param {number} seq The save, or an event that it caused. */
export function diffOf(seq) {
  const file = state.latest.fileOf.get(seq)
  const story = file && storyOf(file).story
  const index = story ? versionAt(story, seq) : -1
  if (!story || index < 1) return null
  const rows = rowsOf(story, index)
  const near = rows.map((row, at) => {
    const around = rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1)
    return around.some(({ sign }) => sign !== ' ') ? row : null
  })
  const shown = near.filter((row, at) => row || near[at - 1])
  if (shown.at(-1) === null) shown.pop()
  const cut = shown.length > MOST_ROWS ? [...shown.slice(0, MOST_ROWS), null] : shown
  return cut.length > 0 && codeTable(cut, `What the save changed in ${file.path}`)
}
