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

/** @type {WeakMap<Node, Shape>} */
const shapeOf = new WeakMap()

/**
 * A child that is left out keeps its place, so that its siblings keep their focus and state.
 * @param {string} selector A tag with classes, such as `li.need.overlap`.
 * @param {Props} props Attributes, handlers such as `onclick`, custom properties such as `--x`, and a `key`
 * by which the element is found again among its siblings.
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
  return text.replaceAll('\r\n', '\n').replace(DECEPTIVE, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`)
}

/**
 * @param {Element} parent
 * @param {Part[]} parts
 */
export function reconcile(parent, parts) {
  const nodes = [...parent.childNodes]
  const keyed = new Map(nodes.map((node) => [shapeOf.get(node)?.props.key, node]))
  const unkeyed = nodes.filter((node) => shapeOf.get(node)?.props.key === undefined).values()
  const next = parts.map((part) => {
    if (typeof part === 'string') return asText(unkeyed.next().value, visible(part))
    const old = part.props.key === undefined ? unkeyed.next().value : keyed.get(part.props.key)
    return asElement(old, part, parent)
  })
  const staying = new Set(next)
  nodes.forEach((node) => staying.has(/** @type {Text} */ (node)) || node.remove())
  let place = parent.firstChild
  for (const node of next) {
    if (node === place) place = place.nextSibling
    else parent.insertBefore(node, place)
  }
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
function asElement(old, shape, parent) {
  const { tag, props, children } = shape
  const isReusable = (old instanceof HTMLElement || old instanceof SVGElement) && old.localName === tag
  const create = () =>
    tag === 'svg' || parent instanceof SVGElement ? document.createElementNS(SVG, tag) : document.createElement(tag)
  const element = isReusable ? old : create()
  if (shapeOf.get(element) === shape) return element
  const before = shapeOf.get(element)?.props ?? {}
  for (const name of Object.keys({ ...before, ...props })) {
    if (props[name] !== before[name] && name !== 'key') assign(element, name, props[name])
  }
  shapeOf.set(element, shape)
  reconcile(element, children)
  return element
}

/**
 * @param {HTMLElement | SVGElement} element
 * @param {string} name
 * @param {Props[string]} value
 */
function assign(element, name, value) {
  if (name.startsWith('on') || name === 'value' || name === 'checked') Object.assign(element, { [name]: value ?? '' })
  else if (name.startsWith('--')) element.style.setProperty(name, String(value ?? ''))
  else if (value === undefined || value === null || value === false) element.removeAttribute(name)
  else element.setAttribute(name, visible(String(value)))
}
