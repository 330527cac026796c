// Gets the room: from `agentroom view`, or from the recording in the page.
import { change, choicesOfOneView, knowledgeOfOneMount, setup, state } from './state.js'

/** @import { TouchedFile } from './room.js' */
/** @import { Fetched, Story, Update } from './types.js' */

const POLL_MS = 250
const RETRY_MS = 1000
/** After this long without an answer, the page is no longer called live. */
const SILENCE_MS = 4000

/** The server may or may not have got the request. */
export class Unanswered extends Error {}

/**
 * @param {string} path
 * @param {Record<string, string | undefined>} query
 * @param {RequestInit} [options]
 */
export async function ask(path, query, options) {
  const given = Object.entries({ token: new URLSearchParams(location.search).get('token'), ...query })
  const search = new URLSearchParams(given.flatMap(([name, value]) => (value ? [[name, value]] : [])))
  const response = await fetch(`${path}?${search}`, options).catch(() => {
    throw new Unanswered('`agentroom view` has ended. Start it again, and open the address that it prints.')
  })
  if (!response.ok) throw new Error(await response.text())
  return response.json()
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error)
}

/**
 * @template T
 * @param {Promise<T>} asked
 * @returns {Promise<Fetched<T>>}
 */
export function settled(asked) {
  return asked.then(
    (value) => ({ value }),
    (error) => ({ error: reasonOf(error) }),
  )
}

/** Keeps the state up to date for as long as the page is open. */
export async function follow() {
  if (setup.recording) {
    const { items, needs, branch, captions } = setup.recording
    state.latest.add(items)
    return change({ present: { ...state.present, needs, branch, captions }, isLoaded: true })
  }
  const trouble = 'The room does not answer, so this may be out of date. Is its daemon or `agentroom view` suspended?'
  for (;;) {
    const alarm = setTimeout(() => change({ trouble }), SILENCE_MS)
    const pause = await catchUp().catch((error) => {
      change({ trouble: reasonOf(error) })
      return RETRY_MS
    })
    clearTimeout(alarm)
    await new Promise((resolve) => setTimeout(resolve, pause))
  }
}

/** Resolves to the time until it is worth asking again. */
async function catchUp() {
  const after = String(state.latest.items.at(-1)?.seq ?? 0)
  /** @type {Update} */
  const { mount, items, present, is_last } = await ask('/events', { mount: state.mount, after })
  if (mount !== state.mount) change({ ...knowledgeOfOneMount(), ...choicesOfOneView(), mount, firstMessage: undefined })
  if (state.trouble) forgetFailures()
  state.latest.add(items)
  const isSame = state.isLoaded && !state.trouble && JSON.stringify(present) === JSON.stringify(state.present)
  if (items.length > 0 || !isSame) change({ present, isLoaded: state.isLoaded || is_last, trouble: '' })
  return is_last ? POLL_MS : 0
}

/** What could not be had during an outage is asked for again. */
function forgetFailures() {
  state.stories.forEach(({ error }, file) => error && state.stories.delete(file))
  state.earlierStories.forEach(({ error }, save) => error && state.earlierStories.delete(save))
  if (state.review?.error) state.review = undefined
}

/**
 * What is known of a file's latest versions so far. If that is behind, the rest is fetched.
 * @param {TouchedFile} file
 * @returns {Fetched<Story>}
 */
export function storyOf(file) {
  const through = file.last.seq
  const moved = file.writes.length === 0 ? file.path : undefined
  if (setup.recording) {
    const value = moved ? setup.recording.unsaved_stories[moved] : setup.recording.stories[through]
    return { value, error: 'This replay leaves this file out: it is an export itself, or there was no room for it.' }
  }
  const known = state.stories.get(file)
  if (known && known.through >= through) return known
  // One request at a time, however fast the saves come.
  state.stories.set(file, { ...known, through: Infinity })
  settled(ask('/story', { save: String(through), moved })).then((story) => {
    state.stories.set(file, { ...story, through })
    change({})
  })
  return known ?? {}
}

/**
 * The versions of a file among which is the one that stood after an event.
 * @param {TouchedFile} file
 * @param {number} seq
 * @returns {Fetched<Story>}
 */
export function storyAround(file, seq) {
  const latest = storyOf(file)
  if (!latest.value?.left_out || latest.value.versions[0].seq <= seq) return latest
  if (setup.recording) return { error: 'This replay has only the later versions of this file.' }
  const save = (file.writes.findLast((write) => write.seq <= seq) ?? file.writes[0]).seq
  const known = state.earlierStories.get(save)
  if (known) return known
  state.earlierStories.set(save, {})
  settled(ask('/story', { save: String(save) })).then((story) => {
    state.earlierStories.set(save, story)
    change({})
  })
  return {}
}
