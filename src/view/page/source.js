// Gets the room: from `agentroom view`, or from the recording in the page.
import { change, setup, state } from './state.js'

/** @import { TouchedFile } from './room.js' */
/** @import { Story, Update } from './types.js' */

const POLL_MS = 250
const RETRY_MS = 1000

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {RequestInit} [options]
 */
async function ask(path, query, options) {
  const token = new URLSearchParams(location.search).get('token') ?? ''
  const response = await fetch(`${path}?${new URLSearchParams({ token, ...query })}`, options).catch(() => {
    throw new Error('`agentroom view` has ended. Start it again, and open the address that it prints.')
  })
  if (!response.ok) throw new Error(await response.text())
  return response.json()
}

/** @param {unknown} error */
function reasonOf(error) {
  return error instanceof Error ? error.message : String(error)
}

/** Keeps the state up to date for as long as the page is open. */
export async function follow() {
  if (setup.recording) {
    state.latest.add(setup.recording.items)
    return change({ needs: setup.recording.needs, isLoaded: true })
  }
  for (;;) {
    const pause = await catchUp().catch((error) => {
      change({ trouble: reasonOf(error) })
      return RETRY_MS
    })
    await new Promise((resolve) => setTimeout(resolve, pause))
  }
}

/** Resolves to the time until it is worth asking again. */
async function catchUp() {
  /** @type {Update} */
  const { items, needs, is_last } = await ask('/events', { after: String(state.latest.items.at(-1)?.seq ?? 0) })
  state.latest.add(items)
  const isSame = state.isLoaded && !state.trouble && JSON.stringify(needs) === JSON.stringify(state.needs)
  if (items.length > 0 || !isSame) change({ needs, isLoaded: state.isLoaded || is_last, trouble: '' })
  return is_last ? POLL_MS : 0
}

/**
 * What is known of a file's history so far. If that is behind, the rest is fetched.
 * @param {TouchedFile} file
 * @returns {{ story?: Story, error?: string }}
 */
export function storyOf(file) {
  const through = file.last.seq
  if (setup.recording) {
    return { story: setup.recording.stories[through], error: 'This replay has no room for the history of this file.' }
  }
  const known = state.stories.get(file)
  if (known && known.through >= through) return known
  // One request at a time, however fast the saves come.
  state.stories.set(file, { ...known, through: Infinity })
  ask('/story', { save: String(through) })
    .then((story) => state.stories.set(file, { through, story }))
    .catch((error) => state.stories.set(file, { through, error: reasonOf(error) }))
    .finally(() => change({}))
  return known ?? {}
}

/**
 * Resolves to the reason if it was not posted.
 * @param {string} message
 */
export function post(message) {
  const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ message }) }
  return ask('/messages', {}, options).then(() => '', reasonOf)
}
