// Keeps the reader's place while the page is drawn again.
import { isAtEnd } from './channel.js'

/** @param {() => void} draw */
export function keepingPlace(draw) {
  const box = document.querySelector('.messages')
  const wasAtEnd = !box || isAtEnd(box)
  const focused = document.activeElement?.id
  draw()
  const messages = document.querySelector('.messages')
  if (wasAtEnd && messages) messages.scrollTop = messages.scrollHeight
  // A card that has changed its column is a new element.
  if (focused && document.activeElement === document.body)
    document.getElementById(focused)?.focus({ preventScroll: true })
}

/** Brings what the address names into the window. */
export function revealChosen() {
  document.querySelector('.task, .file h2')?.scrollIntoView({ block: 'nearest' })
}
