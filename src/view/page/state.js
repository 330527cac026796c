// All that the page knows, and what the person has chosen to see.
import { Room } from './room.js'

/** @import { TouchedFile } from './room.js' */
/** @import { Need, Setup, Story } from './types.js' */

/** @type {Setup} */
export const setup = JSON.parse(document.getElementById('setup')?.textContent ?? '')

const latest = new Room()

export const state = {
  latest,
  /** The room that is shown: the latest, or an earlier state of it. */
  room: latest,
  /** @type {Need[]} */
  needs: [],
  /** Each is good until its file's next save. @type {Map<TouchedFile, { through: number, story?: Story, error?: string }>} */
  stories: new Map(),
  isLoaded: false,
  /** Why the page is not up to date. */
  trouble: '',
  /** @type {number | undefined} */
  player: undefined,
  messagesShown: 100,
  cardsShown: 12,
  postError: '',
  timelineSpan: 200,
  ...choicesOfOneView(),
}

/** These begin anew when the person goes elsewhere. */
export function choicesOfOneView() {
  return {
    /** The event after which the open file is shown. @type {number | undefined} */
    fileAt: undefined,
    /** @type {number | undefined} */
    firstRow: undefined,
    fileFilter: '',
    /** The kinds of mark that the timeline leaves out. @type {string[]} */
    hiddenMarks: [],
    /** The event at which the timeline's list begins. */
    listFrom: Infinity,
  }
}

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes)
  dispatchEvent(new Event('statechange'))
}

/** The view, and the file or task in it, as the address names them. */
export function route() {
  const { view = 'overview', name = '', at } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)))
  return { view, name, at: at ? Number(at) : undefined }
}

/**
 * @param {string} view
 * @param {{ name?: string, at?: string }} [place]
 */
export function address(view, place) {
  return `#${new URLSearchParams({ view, ...place })}`
}
