// The only way that the page makes elements. A string always becomes a text node.

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {Record<string, string | number | false | undefined>} Attributes */

/** @param {Child[]} children */
const present = (children) => children.filter((child) => child !== false && child !== undefined);

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes | string} attributes A string is the class.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  const all = typeof attributes === 'string' ? { class: attributes || undefined } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @type {(tag: string, attributes?: Attributes | string, ...children: Child[]) => HTMLElement} */
export const html = (tag, attributes = '', ...children) =>
  fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes | string, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = '', ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

/** @param {string} text */
export const empty = (text) => html('p', 'empty', text);

/**
 * @template {HTMLElement} [E=HTMLElement]
 * @param {string} id
 * @param {new () => E} [type]
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {E} */ (element);
}

/** The value of the checked radio button in a switch. @param {string} id */
export const chosen = (id) => byId(id).querySelector(':checked')?.getAttribute('value');

/** @param {Node} old @param {Node} wanted */
function update(old, wanted) {
  if (old instanceof Element && wanted instanceof Element) {
    for (const name of old.getAttributeNames()) {
      if (!wanted.hasAttribute(name)) old.removeAttribute(name);
    }
    for (const { name, value } of wanted.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    show(old, ...wanted.childNodes);
  } else if (old.nodeValue !== wanted.nodeValue) {
    old.nodeValue = wanted.nodeValue;
  }
}

/**
 * Gives `parent` these children, and touches only what differs. So a refresh keeps the focus, the
 * selected text and what was typed.
 * @param {Element} parent
 * @param {...Child} children
 */
export function show(parent, ...children) {
  const old = [...parent.childNodes];
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  wanted.forEach((node, i) => {
    const there = old[i];
    if (!there) parent.append(node);
    else if (there.nodeName === node.nodeName) update(there, node);
    else there.replaceWith(node);
  });
  for (const node of old.slice(wanted.length)) node.remove();
}

/** @param {string[]} headings @param {Child[][]} rows */
export const table = (headings, rows) =>
  html(
    'table',
    '',
    html(
      'thead',
      '',
      html('tr', '', ...headings.map((text) => html('th', { scope: 'col' }, text))),
    ),
    html(
      'tbody',
      '',
      ...rows.map((row) => html('tr', '', ...row.map((cell) => html('td', '', cell)))),
    ),
  );
