// Players' words reach the page only as text nodes, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {new () => T} [type]
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof (type ?? HTMLElement))) throw new TypeError(`the page has no ${selector}`);
  return /** @type {T} */ (found);
}

/** @param {string} selector */
export const field = (selector) => find(selector, HTMLInputElement);

/**
 * @param {string} tag with any classes, as in "span.ping"
 * @param {(Node | string | false | undefined)[]} children
 */
export function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.className = classes.join(" ");
  element.append(...children.flatMap((child) => child || []));
  return element;
}

/**
 * Replaces an element's children only if they differ, so that a click in progress is not lost.
 * @param {string} selector
 * @param {HTMLElement[]} children
 */
export function fill(selector, children) {
  const parent = find(selector);
  if (parent.children.length !== children.length || children.some((child, i) => !child.isEqualNode(parent.children[i]))) parent.replaceChildren(...children);
}

/**
 * @param {string} text
 * @param {HTMLElement} [action]
 */
export function notice(text, action) {
  const note = make("p", text, action), notices = find("#notices");
  notices.append(note);
  if (action instanceof HTMLButtonElement) action.addEventListener("click", () => note.remove());
  if (notices.children.length > 3) notices.firstChild?.remove();
  setTimeout(() => note.remove(), action ? 30000 : 6000);
}

/**
 * A handler that shows the reason if its action fails.
 * @param {() => unknown} action
 * @param {(reason: string) => void} [show]
 * @returns {(event?: unknown) => Promise<void>}
 */
export const attempt = (action, show = notice) => async (event) => {
  if (event instanceof SubmitEvent) event.preventDefault();
  try {
    await action();
  } catch (error) {
    show(/** @type {Error} */ (error).message.replace(/^./, (first) => first.toUpperCase()));
  }
};

/**
 * @param {string} label which also gives its class
 * @param {string} about what it acts on, which tells `fill` one such button from another
 * @param {() => unknown} action
 */
export function button(label, about, action) {
  const element = make(`button.small.${label.toLowerCase().replace(/\W+/g, "-")}`, label);
  element.dataset.about = about;
  element.onclick = attempt(action);
  return element;
}

/** @param {string} key a lobby's code or an invitation. As a fragment it stays out of servers' logs. */
export async function share(key) {
  const link = `${location.origin}/#${key}`;
  try {
    await navigator.clipboard.writeText(link);
    notice("Link copied. Open it in another tab, or send it to a friend.");
  } catch {
    // A plain http: page has no clipboard.
    notice("Copy this link:", make("code", link));
  }
}
