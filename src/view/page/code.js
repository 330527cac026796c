// Lines of a file, each character in its author's colour.
import { h } from './dom.js'
import { agentName, colourOf } from './parts.js'

/** @import { Row } from './story.js' */

/**
 * @param {(Row | null)[]} rows Null stands for lines that are left out.
 * @param {string} label
 */
export function codeTable(rows, label) {
  const body = rows.map((row) => (row ? codeRow(row) : h('tr.gap', {}, h('td', { colspan: 4 }, '⋯'))))
  return h('div.code', { role: 'group', tabindex: 0, 'aria-label': label }, h('table', {}, h('tbody', {}, body)))
}

/** @param {Row} row */
function codeRow({ sign, number, line }) {
  const authors = new Set(line.flatMap(([author, text]) => (author && text.trim() ? [author] : [])))
  const stretches = line.map(([author, text]) =>
    author ? h(`span.by.${colourOf(author)}`, { title: author }, text) : text,
  )
  return h(
    'tr',
    { 'data-sign': sign },
    h('td.number', {}, number && String(number)),
    h('td.authors', {}, [...authors].map(agentName)),
    h('td.sign', {}, sign),
    h('td.text', {}, stretches),
  )
}
