// A file's versions, from the hunks that lead from each to the next.

/** @import { Line, Story } from './types.js' */

/**
 * The index of the version that stood after an event, or -1 if the story begins later.
 * @param {Story} story
 * @param {number} seq
 */
export function versionAt({ versions }, seq) {
  return versions.findLastIndex((version) => version.seq <= seq)
}

/**
 * @param {Story} story
 * @param {number} index
 */
export function linesOf({ versions }, index) {
  /** @type {Line[]} */
  let lines = []
  for (const { hunks } of versions.slice(0, index + 1)) {
    const old = lines
    const ends = [0, ...hunks.map(({ at, removed }) => at + removed)]
    const parts = hunks.flatMap((hunk, n) => [old.slice(ends[n], hunk.at), hunk.lines])
    lines = /** @type {Line[]} */ ([]).concat(...parts, old.slice(ends.at(-1)))
  }
  return lines
}

/** @typedef {{ sign: ' ' | '+' | '-', number?: number, line: Line }} Row A removed line has no number. */

/**
 * Every line of a version, and between them the lines that it removed.
 * @param {Story} story
 * @param {number} index
 */
export function rowsOf(story, index) {
  /** @type {Row[]} */
  const rows = []
  let [number, next] = [0, 0]
  /** @type {(sign: Row['sign'], lines: Line[]) => void} */
  const add = (sign, lines) =>
    lines.forEach((line) => rows.push({ sign, line, number: sign === '-' ? undefined : ++number }))
  const old = linesOf(story, Math.max(index - 1, 0))
  for (const { at, removed, lines } of index > 0 ? story.versions[index].hunks : []) {
    add(' ', old.slice(next, at))
    next = at + removed
    add('-', old.slice(at, next))
    add('+', lines)
  }
  add(' ', old.slice(next))
  return rows
}
