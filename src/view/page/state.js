// All that the page knows, and what the person has chosen to see.
import { Room } from './room.js'

/** @import { Deed } from './actions.js' */
/** @import { TouchedFile } from './room.js' */
/** @import { Fetched, Present, Preview, Setup, Story } from './types.js' */

/** @type {Setup} */
export const setup = JSON.parse(document.getElementById('setup')?.textContent ?? '')

export const state = {
  ...knowledgeOfOneMount(),
  /** Why the page is not up to date. */
  trouble: '',
  /** @type {number | undefined} */
  player: undefined,
  /** The place of the first message that is shown. @type {number | undefined} */
  firstMessage: undefined,
  /** The one agent to whom the next post goes. */
  recipient: '',
  postWarning: '',
  /** What the person has done here, oldest first. @type {Deed[]} */
  deeds: [],
  /** Whether each item that needs the person is open, by its key. @type {Map<string, boolean>} */
  openNeeds: new Map(),
  needsShown: 20,
  cardsShown: 12,
  timelineSpan: 200,
  /** The kinds of mark that the timeline leaves out. @type {string[]} */
  hiddenMarks: [],
  /** The event at which the timeline's list begins. */
  listFrom: Infinity,
  fileFilter: '',
  ...choicesOfOneView(),
}

export function knowledgeOfOneMount() {
  const latest = new Room()
  return {
    /** @type {string | undefined} */
    mount: undefined,
    latest,
    /** The room that is shown: the latest, or an earlier state of it. */
    room: latest,
    /** @type {Present} */
    present: { needs: [], branch: null, members: [], machines: [], under_way: [], captions: {} },
    /** Each is good until its file's next save. @type {Map<TouchedFile, Fetched<Story> & { through: number }>} */
    stories: new Map(),
    /** Those that end before a file's latest begins, by their last save. @type {Map<number, Fetched<Story>>} */
    earlierStories: new Map(),
    isLoaded: false,
  }
}

/** These begin anew when the person goes elsewhere. */
export function choicesOfOneView() {
  return {
    /** It stays open whatever is saved or renamed. @type {TouchedFile | undefined} */
    openFile: undefined,
    /** The event after which the open file is shown. @type {number | undefined} */
    fileAt: undefined,
    /** @type {number | undefined} */
    firstRow: undefined,
    /** The work under review. @type {Fetched<Preview> | undefined} */
    review: undefined,
    /** What is about to be done with it. @type {(Fetched<Preview> & { kind: string, branch?: string }) | undefined} */
    verdict: undefined,
    /** The line on which a comment is being written. */
    commentAt: '',
  }
}

/** @param {Partial<typeof state>} changes */
export function change(changes) {
  Object.assign(state, changes)
  dispatchEvent(new Event('statechange'))
}

/** Whether the page shows a room as it is now, so that the person can act on it. */
export function canAct() {
  return !setup.recording && state.room === state.latest
}

/** The view, and the file, task or agent in it, as the address names them. */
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
