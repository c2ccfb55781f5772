import { FIRE, LEFT, RIGHT, THRUST, USE } from "./ship.js";

/** @type {Record<string, number>} */
const KEYS = {
  ArrowLeft: LEFT, KeyA: LEFT, ArrowRight: RIGHT, KeyD: RIGHT, ArrowUp: THRUST, KeyW: THRUST,
  Space: FIRE, ArrowDown: USE, KeyS: USE, KeyE: USE,
};

/** @type {Map<string | number, number>} by key or finger */
const held = new Map();
/** Presses since the last tick, so that the shortest tap counts, and an item is used once. */
let pressed = 0;

/**
 * @param {string | number} source
 * @param {number} control
 */
function press(source, control) {
  held.set(source, control & ~USE);
  pressed |= control;
}

export function readControls() {
  const input = [...held.values()].reduce((all, control) => all | control, pressed);
  pressed = 0;
  return input;
}

addEventListener("keydown", (event) => {
  const busy = document.body.dataset.screen !== "room" || /** @type {Element} */ (event.target).closest("input, select, dialog");
  if (!KEYS[event.code] || busy || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // Space would also press whichever button was clicked last.
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  if (!event.repeat) press(event.code, KEYS[event.code]);
});
addEventListener("keyup", ({ code }) => held.delete(code));
addEventListener("blur", () => held.clear());

for (const button of document.querySelectorAll(/** @type {"button"} */ ("#touch button"))) {
  button.onpointerdown = ({ pointerId }) => press(pointerId, KEYS[button.value]);
  button.onpointerup = button.onpointercancel = button.onpointerleave = ({ pointerId }) => held.delete(pointerId);
  button.oncontextmenu = () => false;
}
