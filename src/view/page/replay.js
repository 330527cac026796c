// The slider that takes the whole page back to an earlier event.
import { count, h } from './dom.js'
import { clock } from './parts.js'
import { Room } from './room.js'
import { change, state } from './state.js'

const STEP_MS = 250
/** A long room plays in larger steps. */
const MOST_STEPS = 240

export function replayBar() {
  const { room, latest, player } = state
  const [shown, all, last] = [room.items.length, latest.items.length, room.items.at(-1)]
  const position = room === latest ? 'Latest' : `${count(shown)} of ${count(all)}`
  const slider = h('input', {
    type: 'range',
    max: all,
    value: shown,
    'aria-label': 'Replay',
    'aria-valuetext': position,
    oninput: (event) => showFirst(event.target.valueAsNumber),
  })
  const button = h('button', { onclick: player ? pause : play }, player ? 'Pause' : 'Replay')
  return all > 0 && h('div.replay', {}, button, slider, h('span.quiet', {}, position, last && [' · ', clock(last)]))
}

/** @param {number} events */
function showFirst(events) {
  const { latest } = state
  change({ room: events >= latest.items.length ? latest : new Room().add(latest.items.slice(0, events)) })
}

function play() {
  if (state.room === state.latest) showFirst(0)
  const step = () => {
    showFirst(state.room.items.length + Math.ceil(state.latest.items.length / MOST_STEPS))
    if (state.room === state.latest) pause()
  }
  change({ player: setInterval(step, STEP_MS) })
}

function pause() {
  clearInterval(state.player)
  change({ player: undefined })
}
