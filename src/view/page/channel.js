// The messages, and the form with which the person posts one.
import { act, forget, isUnderWay, send } from './actions.js'
import { h } from './dom.js'
import { agentName, badge, clock, colourOf, empty, prose, taskLink } from './parts.js'
import { change, setup, state } from './state.js'

/** @import { Deed } from './actions.js' */
/** @import { Item } from './types.js' */

const MORE_MESSAGES = 100
/** Within this time, the same words from another page are taken for a post that seemed to fail. */
const REPEAT_MS = 10 * 60 * 1000

export function channelPanel() {
  const { messages } = state.room
  const newest = Math.max(messages.length - MORE_MESSAGES, 0)
  const first = Math.min(state.firstMessage ?? newest, newest)
  const showEarlier = () => change({ firstMessage: Math.max(first - MORE_MESSAGES, 0) })
  // While somebody reads further up, no message is dropped above them.
  /** @param {{ target: Element }} event */
  const onscroll = ({ target }) => (state.firstMessage = isAtEnd(target) && first === newest ? undefined : first)
  const unconfirmed = state.deeds.filter(({ order, outcome }) => order.kind === 'say' && !outcome)
  return h(
    'aside',
    { 'aria-label': 'Channel' },
    h('h2', {}, 'Channel', messages.length > 0 && h('span.count', {}, messages.length)),
    h(
      'div.messages',
      { role: 'group', tabindex: 0, 'aria-label': 'Messages', onscroll },
      first > 0 && h('button', { onclick: showEarlier }, 'Earlier messages'),
      messages.length === 0 && empty('No messages yet.'),
      // While the log loads, each of its pages would replace every row.
      state.isLoaded && h('ol', {}, messages.slice(first).map(messageRow)),
    ),
    h('ol.outbox', {}, unconfirmed.map(unconfirmedRow)),
    !setup.recording && postForm(),
  )
}

/** @param {Element} box */
export function isAtEnd({ scrollHeight, scrollTop, clientHeight }) {
  return scrollHeight - scrollTop - clientHeight < 8
}

/** @param {Item} item */
export function messageRow(item) {
  const { seq, agent, message, status, topic, task, reply_to, to } = item
  return h(
    `li.message.${colourOf(agent)}`,
    { key: seq },
    h(
      'header',
      {},
      agentName(agent),
      to && h('span', {}, 'to ', agentName(to)),
      status && badge(status),
      topic && badge(topic),
      task && taskLink(task, seq),
      h('span.quiet', { title: `Event ${seq}` }, clock(item)),
    ),
    reply_to && h('p.quiet', {}, `In answer to event ${reply_to}`),
    message && h('p.words', {}, message),
  )
}

/**
 * A post stays in sight until the room has it.
 * @param {Deed} deed
 */
function unconfirmedRow(deed) {
  const { order, error, isInDoubt } = deed
  const edit = () => {
    const field = messageField()
    if (field) field.value = [order.message, field.value].filter(Boolean).join('\n')
    forget(deed)
    writeTo(order.to ?? '')
  }
  return h(
    'li.unsent',
    { key: order.id },
    h('header', {}, badge(isUnderWay(deed) ? 'sending' : isInDoubt ? 'unconfirmed' : 'refused')),
    h('p.words', {}, order.message),
    error && h('p.error', { role: 'alert' }, isInDoubt && 'It may have been posted. ', prose(error)),
    error &&
      h(
        'div.buttons',
        {},
        h('button', { onclick: () => send(deed) }, 'Send again'),
        h('button', { onclick: edit }, 'Edit'),
      ),
  )
}

function messageField() {
  return /** @type {HTMLTextAreaElement | null} */ (document.querySelector('aside textarea'))
}

/** @param {string} recipient Empty for everybody. */
export function writeTo(recipient) {
  change({ recipient })
  messageField()?.scrollIntoView({ block: 'nearest' })
  messageField()?.focus()
}

/** @param {KeyboardEvent & { target: HTMLTextAreaElement }} event */
export function submitOnEnter(event) {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
  event.preventDefault()
  event.target.form?.requestSubmit()
}

function postForm() {
  const { recipient, postWarning } = state
  return h(
    'form',
    { onsubmit: post },
    recipient &&
      h(
        'p.recipient',
        {},
        'To ',
        agentName(recipient),
        h('button.plain', { type: 'button', onclick: () => writeTo('') }, 'To everybody'),
      ),
    h('textarea', {
      name: 'message',
      rows: 2,
      required: true,
      placeholder: `Tell ${recipient || 'every agent'}…`,
      'aria-label': 'Message',
      onkeydown: submitOnEnter,
    }),
    h('button.primary', {}, 'Post'),
    h('p.error', { role: 'alert' }, postWarning),
  )
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
function post(event) {
  event.preventDefault()
  const field = event.target.message
  const message = field.value
  if (!state.postWarning && wasPostedElsewhere(message))
    return change({ postWarning: 'The agents have got these words from you already. To repeat them, post again.' })
  field.value = ''
  act('Post', { kind: 'say', message, to: state.recipient || undefined })
  change({ room: state.latest, postWarning: '', firstMessage: undefined })
  document.querySelector('.messages')?.scrollTo(0, 2 ** 30)
}

/** @param {string} message */
function wasPostedElsewhere(message) {
  const last = state.latest.messages.findLast(({ agent }) => agent === 'user')
  const isFromHere = state.deeds.some(({ order, outcome }) => outcome && order.message === message)
  return last?.message === message && !isFromHere && Date.now() - Date.parse(last.time) < REPEAT_MS
}
