// Contracts with all their versions, and the steps by which they were agreed.
import { h } from './dom.js'
import { agentName, badge, clock, fact, pathName, section } from './parts.js'

/** @import { Child } from './dom.js' */
/** @import { Board } from './room.js' */
/** @import { Item } from './types.js' */

/** @param {Board} board */
export function contractsSection(board) {
  const cards = [...board.contracts.keys()].map((name) => h('article.card', { key: name }, contractBlocks(board, name)))
  return cards.length > 0 && section('Contracts', cards.length, cards)
}

/**
 * @param {Board} board
 * @param {string} reference As `api@2`, which leaves out earlier versions, or as `api`.
 */
export function contractBlocks({ contracts }, reference) {
  const [name, first = '1'] = reference.split('@')
  const moves = contracts.get(name) ?? []
  const inForce = moves.findLast(({ step }) => step === 'freeze')?.version
  const versions = [...Map.groupBy(moves, ({ version }) => version ?? 0)]
  return versions
    .filter(([version]) => version >= Number(first))
    .map(([version, own]) => {
      const terms = own.find((move) => move.terms)?.terms
      const standing = version === inForce ? 'frozen' : version < versions.length ? 'superseded' : 'pending'
      const steps = own.map((move) => stepRow(move, [agentName(move.agent), move.step], move.reason))
      return h(
        'div.block',
        {},
        h('header', {}, h('strong.path', {}, `${name}@${version}`), badge(standing)),
        h('pre', {}, terms?.body),
        fact('Tied to', ...(terms?.paths ?? []).map(({ path }) => pathName(path))),
        h('ol', {}, steps),
      )
    })
}

/**
 * @param {Item} item
 * @param {Child[]} what
 * @param {string} [words]
 * @param {Child[]} more
 */
export function stepRow(item, what, words, ...more) {
  const time = h('span', { title: `Event ${item.seq}` }, clock(item))
  return h('li.step', {}, time, h('div', {}, h('header', {}, what), words && h('q.words', {}, words), more))
}
