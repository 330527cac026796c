// Describes elements, and brings the page in line with a description. Strings only ever become text.

/**
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props
 * @typedef {{ tag: string, props: Props, children: Part[] }} Shape
 * @typedef {Shape | string} Part
 * @typedef {Part | number | false | null | undefined} Child
 */

const SVG = 'http://www.w3.org/2000/svg'
/** Characters that are invisible, or reorder the text around them. */
const DECEPTIVE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu

/** @type {WeakMap<Element, Props>} */
const propsOf = new WeakMap()

/**
 * A child that is left out keeps its place, so that its siblings keep their focus and state.
 * @param {string} selector A tag with classes, such as `li.need.overlap`.
 * @param {Props} props Attributes, handlers such as `onclick`, and custom properties such as `--x`.
 * @param {(Child | Child[])[]} children
 * @returns {Shape}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split('.')
  const parts = children.flat().map((child) => (typeof child === 'number' ? count(child) : child || ''))
  return { tag, props: { class: classes.join(' ') || null, ...props }, children: parts }
}

/** @param {number} number */
export function count(number) {
  return number.toLocaleString('en')
}

/** @param {string} text */
function visible(text) {
  return text.replace(DECEPTIVE, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`)
}

/**
 * @param {Element} parent
 * @param {Part[]} parts
 */
export function reconcile(parent, parts) {
  const nodes = [...parent.childNodes]
  nodes.slice(parts.length).forEach((node) => node.remove())
  parts.forEach((part, index) => {
    const old = nodes.at(index)
    const node = typeof part === 'string' ? asText(old, visible(part)) : asElement(old, part, parent)
    if (!old) parent.append(node)
    else if (node !== old) old.replaceWith(node)
  })
}

/**
 * @param {ChildNode | undefined} old
 * @param {string} text
 */
function asText(old, text) {
  return old instanceof Text && old.data === text ? old : new Text(text)
}

/**
 * @param {ChildNode | undefined} old
 * @param {Shape} shape
 * @param {Element} parent
 */
function asElement(old, { tag, props, children }, parent) {
  const isReusable = (old instanceof HTMLElement || old instanceof SVGElement) && old.localName === tag
  const create = () =>
    tag === 'svg' || parent instanceof SVGElement ? document.createElementNS(SVG, tag) : document.createElement(tag)
  const element = isReusable ? old : create()
  const before = propsOf.get(element) ?? {}
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name]) assign(element, name, props[name])
  }
  propsOf.set(element, props)
  reconcile(element, children)
  return element
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {Props[string]} value
 */
function assign(element, name, value) {
  if (name.startsWith('on') || name === 'value') Object.assign(element, { [name]: value ?? '' })
  else if (name.startsWith('--')) element.style.setProperty(name, String(value ?? ''))
  else if (value === undefined || value === null || value === false) element.removeAttribute(name)
  else element.setAttribute(name, visible(String(value)))
}
