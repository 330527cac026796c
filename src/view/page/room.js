// What the events add up to.

/** @import { Item, Spec, Standing } from './types.js' */

/**
 * @typedef {{ colour?: number, hasChangedFiles: boolean }} Trace One who left without a change has no colour.
 * @typedef {Trace & { name: string, isHere: boolean, status: string, last: Item, saves: number }} Agent
 * @typedef {{ path: string, holder: string, note?: string | null }} Claim
 * @typedef {{ writes: Item[], move?: { seq: number, from: string, to: string } }} Past One that was only moved has no writes.
 * @typedef {Past & { path: string, saves: Map<string, number>, last: Item, conflicts: Item[] }} TouchedFile
 * @typedef {Spec & Standing & { id: string, events: Item[], fault?: string | null }} Task
 * @typedef {{ opened: number, goal: string, closedAs: string }} Run
 * @typedef {Run & { tasks: Map<string, Task>, contracts: Map<string, Item[]> }} Board Each contract has its moves.
 */

export const CONFLICTS = ['overlap', 'overwrite', 'broken_merge']
/** As many as `style.css` has. */
const COLOURS = 8

/** @param {Agent} agent */
export function isPasserBy({ isHere, hasChangedFiles }) {
  return !isHere && !hasChangedFiles
}

export class Room {
  /** @type {Item[]} */
  items = []
  /** @type {Item[]} */
  messages = []
  /** @type {Map<string, Agent>} */
  agents = new Map()
  /** @type {Map<string, Claim>} */
  claims = new Map()
  /** @type {Map<string, TouchedFile>} */
  files = new Map()
  /** The file that an event concerns, which by now may have another name. @type {Map<number, TouchedFile>} */
  fileOf = new Map()
  /** @type {Map<string, TouchedFile>} */
  formerNames = new Map()
  /** The last is the current one. @type {Board[]} */
  boards = []
  /** Those that left no overlap and broke nothing. @type {Item[]} */
  cleanMerges = []
  /** How many agents have each colour. @type {number[]} */
  #wearers = Array(COLOURS).fill(0)
  /** The latest event of `agentroom check`. @type {Item | undefined} */
  check
  /** The latest change of branch. @type {Item | undefined} */
  switched

  /**
   * @param {number} [seq]
   * @returns {Board | undefined} The one to which an event belongs, or else the current one.
   */
  boardAt(seq = Infinity) {
    return this.boards.findLast(({ opened }) => opened <= seq)
  }

  /** @param {Item[]} items */
  add(items) {
    for (const item of items) {
      this.items.push(item)
      if (item.kind === 'message') this.messages.push(item)
      if (item.kind === 'check') this.check = item
      if (item.kind === 'branch') this.switched = item
      this.#noteAgent(item)
      if (item.path) this.#notePath(item, item.path)
      this.#noteBoard(item)
    }
    return this
  }

  /** @param {Item} item */
  #noteAgent(item) {
    const { agent: name, kind } = item
    const agent = this.agents.get(name) ?? {
      name,
      hasChangedFiles: false,
      isHere: true,
      status: '',
      last: item,
      saves: 0,
    }
    this.agents.set(name, agent)
    // A lease can run out while its holder does nothing.
    if (item.reason !== 'expired') agent.last = item
    if (kind === 'join' || kind === 'leave') agent.isHere = kind === 'join'
    if (kind === 'join') agent.status = 'working'
    if (kind === 'message' && item.status) agent.status = item.status
    const held = this.agents.get(item.paused ?? item.resumed ?? '')
    if (held) held.status = kind === 'pause' ? 'paused' : 'working'
    if (kind === 'write') agent.saves += 1
    if (['write', 'delete', 'rename'].includes(kind)) agent.hasChangedFiles = true
    this.#colour(agent)
  }

  /** @param {Agent} agent */
  #colour(agent) {
    if (agent.colour === undefined && !isPasserBy(agent)) {
      agent.colour = this.#wearers.indexOf(Math.min(...this.#wearers))
      this.#wearers[agent.colour] += 1
    } else if (agent.colour !== undefined && isPasserBy(agent)) {
      this.#wearers[agent.colour] -= 1
      agent.colour = undefined
    }
  }

  /**
   * @param {Item} item
   * @param {string} path
   */
  #notePath(item, path) {
    const { agent, kind, to } = item
    if (kind === 'claim') this.claims.set(`${agent} ${path}`, { path, holder: agent, note: item.note })
    if (kind === 'release') this.claims.delete(`${agent} ${path}`)
    if (kind === 'write' || kind === 'delete') {
      const file = this.#touch(path, item)
      Object.assign(file, { last: item, conflicts: [] })
      file.writes.push(item)
      file.saves.set(agent, (file.saves.get(agent) ?? 0) + 1)
    }
    const file = this.files.get(path)
    if (file) this.fileOf.set(item.seq, file)
    if (CONFLICTS.includes(kind)) file?.conflicts.push(item)
    if (kind === 'merge') this.cleanMerges.push(item)
    if ((kind === 'overlap' || kind === 'broken_merge') && file) {
      const at = this.cleanMerges.findLastIndex(({ seq }) => seq < file.last.seq || this.fileOf.get(seq) === file)
      if (this.cleanMerges[at]?.seq > file.last.seq) this.cleanMerges.splice(at, 1)
    }
    if (kind === 'rename' && to) {
      this.#move(item, path, to)
      rename(this.claims, [...this.claims.values()], path, to, (claim) => `${claim.holder} ${claim.path}`)
    }
  }

  /**
   * @param {string} path
   * @param {Item} item
   */
  #touch(path, item) {
    /** @type {TouchedFile} */
    const file = this.files.get(path) ?? { path, saves: new Map(), writes: [], last: item, conflicts: [] }
    this.files.set(path, file)
    return file
  }

  /**
   * @param {Item} item
   * @param {string} from
   * @param {string} to
   */
  #move(item, from, to) {
    for (const name of item.moved ?? []) this.#touch(from + name.slice(to.length), item)
    const only = this.files.get(from)
    if (only) this.fileOf.set(item.seq, only)
    const moved = only ? [only] : [...this.files.values()].filter(({ path }) => path.startsWith(`${from}/`))
    for (const file of moved) {
      this.formerNames.set(file.path, file)
      file.move = { seq: item.seq, from: file.path, to: to + file.path.slice(from.length) }
      if (file.writes.length === 0) Object.assign(file, { last: item, saves: new Map([[item.agent, 0]]) })
    }
    rename(this.files, moved, from, to, (file) => file.path)
  }

  /** @param {Item} item */
  #noteBoard(item) {
    const { kind, task: id, spec, standing, contract } = item
    if (kind === 'room_open')
      this.boards.push({
        opened: item.seq,
        goal: item.goal ?? '',
        closedAs: '',
        tasks: new Map(),
        contracts: new Map(),
      })
    const board = this.boardAt()
    if (!board) return
    const { tasks, contracts } = board
    if (kind === 'room_close') board.closedAs = item.status ?? ''
    if (kind === 'contract' && contract) contracts.set(contract, [...(contracts.get(contract) ?? []), item])
    if (id && spec && standing) tasks.set(id, { id, ...spec, ...standing, events: [] })
    for (const [faulty, fault] of Object.entries(item.faults ?? {})) Object.assign(tasks.get(faulty) ?? {}, { fault })
    for (const concerned of item.tasks ?? (id ? [id] : [])) {
      const task = tasks.get(concerned)
      task?.events.push(item)
      if (task && concerned === id) Object.assign(task, standing, item.contracts && { contracts: item.contracts })
    }
  }
}

/**
 * Moves those of the entries that are at or below `from`.
 * @template {{ path: string }} T
 * @param {Map<string, T>} map
 * @param {T[]} entries
 * @param {string} from
 * @param {string} to
 * @param {(entry: T) => string} key
 */
function rename(map, entries, from, to, key) {
  for (const entry of entries.filter(({ path }) => `${path}/`.startsWith(`${from}/`))) {
    map.delete(key(entry))
    entry.path = to + entry.path.slice(from.length)
    map.set(key(entry), entry)
  }
}
