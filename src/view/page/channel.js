// The messages, and the form with which the person posts one.
import { h } from './dom.js'
import { agentName, badge, clock, colourOf, empty, taskLink } from './parts.js'
import { post } from './source.js'
import { change, setup, state } from './state.js'

/** @import { Item } from './types.js' */

const MORE_MESSAGES = 100

export function channelPanel() {
  const {
    room: { messages },
    messagesShown,
  } = state
  const showEarlier = () => change({ messagesShown: messagesShown + MORE_MESSAGES })
  const log = h(
    'div',
    {},
    messages.length > messagesShown && h('button', { onclick: showEarlier }, 'Earlier messages'),
    messages.length === 0 && empty('No messages yet.'),
    // While the log loads, each of its pages would replace every row.
    state.isLoaded && h('ol', {}, messages.slice(-messagesShown).map(messageRow)),
  )
  return h(
    'aside',
    { 'aria-label': 'Channel' },
    h('h2', {}, 'Channel', messages.length > 0 && h('span.count', {}, messages.length)),
    h('div.messages', { role: 'group', tabindex: 0, 'aria-label': 'Messages' }, log),
    !setup.recording && postForm(),
  )
}

/** @param {Item} item */
export function messageRow(item) {
  const { seq, agent, message, status, topic, task, reply_to, to } = item
  return h(
    `li.message.${colourOf(agent)}`,
    {},
    h(
      'header',
      {},
      agentName(agent),
      to && h('span.quiet', {}, 'to ', agentName(to)),
      status && badge(status),
      topic && badge(topic),
      task && taskLink(task),
      h('span.quiet', { title: `Event ${seq}` }, clock(item)),
    ),
    reply_to && h('p.quiet', {}, `In answer to event ${reply_to}`),
    message && h('p.words', {}, message),
  )
}

function postForm() {
  /** @param {KeyboardEvent & { target: HTMLTextAreaElement }} event */
  const sendOnEnter = (event) => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
    event.preventDefault()
    event.target.form?.requestSubmit()
  }
  return h(
    'form',
    { onsubmit: send },
    h('textarea', {
      name: 'message',
      rows: 2,
      required: true,
      placeholder: 'Tell every agent…',
      'aria-label': 'Message',
      onkeydown: sendOnEnter,
    }),
    h('button.primary', {}, 'Post'),
    h('p.error', { role: 'alert' }, state.postError),
  )
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
async function send(event) {
  event.preventDefault()
  const field = event.target.message
  const message = field.value
  // At once, so that a second Enter cannot post it twice.
  field.value = ''
  const postError = await post(message)
  if (postError) field.value ||= message
  change({ postError })
}
