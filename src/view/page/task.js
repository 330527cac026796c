// One task: what it asks for, who has had it, its contracts, its rounds of review and its thread.
import { messageRow } from './channel.js'
import { contractBlocks, stepRow } from './contracts.js'
import { h } from './dom.js'
import { agentName, badge, counted, empty, fact, more, pathName, section, spelled, taskLink } from './parts.js'

/** @import { Board, Task } from './room.js' */
/** @import { Item } from './types.js' */

const MOST_POSTS = 100
const MOST_PATHS = 200

/**
 * An abandoned task that nobody had is no longer wanted.
 * @param {Task} task
 */
export function statusOf({ status, events }) {
  return status === 'abandoned' && !events.findLast(({ kind }) => kind === 'task_move')?.owner ? 'withdrawn' : status
}

/**
 * @param {Board} board
 * @param {Task} task
 * @param {string} [fault]
 */
export function taskSection(board, task, fault) {
  const { id, title, description, owner, contracts, events } = task
  const posts = events.filter(({ kind }) => kind === 'message')
  const rounds = roundsOf(events)
  const card = h(
    'article.card.task',
    {},
    h('header', {}, h('h3', {}, title), badge(statusOf(task)), fault && badge('stuck'), owner && agentName(owner)),
    fault && h('p.warning', {}, fault),
    description && h('p.words', {}, description),
    factsOf(board, task),
    h('h4', {}, 'History'),
    h('ol', {}, events.flatMap(historyRow)),
    h('h4', {}, 'Contracts'),
    contracts.length > 0 ? contracts.flatMap((followed) => contractBlocks(board, followed)) : empty('It follows none.'),
    h('h4', {}, 'Reviews'),
    rounds.length > 0
      ? rounds.map((round, index) => roundBlock(task, round, index))
      : empty('Nothing has been delivered yet.'),
    h('h4', {}, 'Thread'),
    more(posts.length - MOST_POSTS),
    posts.length > 0 ? h('ol', {}, posts.slice(-MOST_POSTS).map(messageRow)) : empty('No posts yet.'),
  )
  return section(`Task ${id}`, null, card)
}

/**
 * @param {Board} board
 * @param {Task} task
 */
function factsOf({ opened, tasks }, { kind, depends_on, paths, gate, gate_seconds, is_confined, events }) {
  const saves = events.filter((item) => ['write', 'delete', 'rename'].includes(item.kind))
  const files = [...new Set(saves.flatMap(({ path, to }) => [path ?? [], to ?? []].flat()))]
  const authors = [...new Set(saves.map(({ agent }) => agent))]
  const awaited = depends_on.filter((id) => tasks.get(id)?.status !== 'done')
  const isConfined = is_confined && !events.some((item) => item.kind === 'gate_approval')
  const terms = [gate_seconds && `at most ${gate_seconds} s`, isConfined && 'confined'].filter(Boolean).join(', ')
  return [
    fact('Kind', kind),
    fact('After', ...depends_on.map((id) => taskLink(id, opened))),
    fact('Waits for', ...awaited.map((id) => taskLink(id, opened))),
    fact('Paths', ...paths.map(({ path }) => pathName(path))),
    fact('Gate', gate && h('pre', {}, gate), gate && terms && h('span.quiet', {}, terms)),
    fact('Work', saves.length > 0 && `${counted(saves.length, 'save')} by`, ...authors.map(agentName)),
    fact('Saved', ...files.slice(0, MOST_PATHS).map(pathName), more(files.length - MOST_PATHS)),
  ]
}

/** @param {Item} item */
function historyRow(item) {
  const { kind, agent, owner, model, base, status, reason, contract, path, detail } = item
  const by = agentName(agent)
  switch (kind) {
    case 'task_post':
      return [stepRow(item, [by, 'posted it'])]
    case 'task_claim':
      return [
        stepRow(item, [
          agentName(owner ?? agent),
          'claimed it',
          model && `with ${model}`,
          base && `at ${base.slice(0, 12)}`,
        ]),
      ]
    case 'task_move': {
      const deed =
        status !== 'abandoned' ? `moved it to ${spelled(status ?? '')}` : owner ? 'abandoned it' : 'withdrew it'
      return [stepRow(item, [by, deed, owner && owner !== agent && `for ${owner}`], reason)]
    }
    case 'contract_drift':
      return [
        stepRow(item, [badge('contract_drift'), by, 'changed', pathName(path ?? ''), `although ${contract} is frozen`]),
      ]
    case 'task_follow':
      return [stepRow(item, [by, detail])]
    case 'gate_approval':
      return [stepRow(item, [by, 'let its gate run unconfined'])]
    default:
      return []
  }
}

/**
 * Each delivery, with its gate and its review.
 * @param {Item[]} events
 */
function roundsOf(events) {
  /** @type {Item[][]} */
  const rounds = []
  for (const item of events) {
    if (item.kind === 'delivery') rounds.push([])
    // A gate may end after the next delivery.
    if (['delivery', 'gate', 'gate_hold', 'review'].includes(item.kind)) rounds.at((item.round ?? 0) - 1)?.push(item)
  }
  return rounds
}

/**
 * @param {Task} task
 * @param {Item[]} round
 * @param {number} index
 */
function roundBlock({ gate, status, events }, round, index) {
  const isLast = events.findLast(({ kind }) => kind === 'delivery') === round[0]
  const isHeld = round.some(({ kind }) => kind === 'gate_hold') && !events.some(({ kind }) => kind === 'gate_approval')
  const isRunning = gate && status === 'review' && isLast && !isHeld && !round.some(({ kind }) => kind === 'gate')
  return h(
    'div.block',
    {},
    h('strong', {}, `Round ${index + 1}`),
    h('ol', {}, round.map(roundRow)),
    isRunning && h('p.quiet', {}, 'The gate is running.'),
  )
}

/** @param {Item} item */
function roundRow(item) {
  const { kind, agent, detail, verdict, findings, run, revision, is_commit, is_empty, changed = [] } = item
  if (verdict) return stepRow(item, [agentName(agent), badge(verdict)], findings)
  if (kind === 'gate_hold') return stepRow(item, [`The gate ${detail}`])
  if (run)
    return stepRow(
      item,
      [`The gate ${detail}`, h('span.quiet', {}, `in ${run.milliseconds} ms`)],
      '',
      run.output && h('pre', {}, run.output),
    )
  const what = `delivered ${is_commit ? 'commit' : 'snapshot'} ${revision?.slice(0, 12)}`
  return stepRow(
    item,
    [agentName(agent), what, is_empty && badge('no_changes')],
    '',
    fact('Changes', ...changed.map(pathName)),
  )
}
