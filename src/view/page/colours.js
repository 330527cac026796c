// Syntax colours, by highlight.js. Its markup is taken apart again, so that code only ever becomes text.
import { h } from './dom.js'

/** @import { Part } from './dom.js' */

/** Beyond this, as in a minified file, it would take too long. */
const LONGEST_COLOURED = 200_000
/** @type {Record<string, string>} */
const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" }

/**
 * @param {string[]} lines Without their ends.
 * @param {string} path
 * @returns {Part[][]}
 */
export function coloured(lines, path) {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? ''
  const code = lines.join('\n')
  if (!hljs.getLanguage(language) || code.length > LONGEST_COLOURED) return lines.map((line) => [line])
  /** @type {Part[][]} */
  const rows = [[]]
  /** @type {string[]} */
  const scopes = []
  const markup = hljs.highlight(code, { language, ignoreIllegals: true }).value
  for (const [token, scope] of markup.matchAll(/<span class="([\w-]+)[^>]*>|<\/span>|\n|[^<\n]+/g)) {
    if (scope) scopes.push(scope)
    else if (token === '</span>') scopes.pop()
    else if (token === '\n') rows.push([])
    else {
      const text = token.replace(/&[#\w]+;/g, (entity) => ENTITIES[entity])
      rows.at(-1)?.push(scopes.length > 0 ? h(`span.${scopes.at(-1)}`, {}, text) : text)
    }
  }
  return rows
}
