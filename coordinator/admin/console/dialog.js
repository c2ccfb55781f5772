import { button, h } from "./dom.js";

/** @typedef {{label: string, value?: string, choices?: Record<string, string>, long?: boolean, hint?: string}} Field `choices` maps each label to its value */

/**
 * @param {string} name
 * @param {Field} field
 * @returns {HTMLElement}
 */
function input(name, { value = "", choices, long, hint = "" }) {
  if (choices) return h("select", { name }, Object.entries(choices).map(([label, value]) => h("option", { value }, label)));
  return long ? h("textarea", { name, value, rows: 4, placeholder: hint }) : h("input", { name, value, placeholder: hint, autocomplete: "off" });
}

/**
 * A button that asks before it acts. A refusal is shown in the dialog, with what
 * was typed still there; so is any text that `act` returns.
 * @param {string} label
 * @param {{title: string, text?: string, danger?: boolean, fields?: Record<string, Field>}} question
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 */
export function action(label, { title, text, danger, fields = {} }, act) {
  return button(label, () => {
    const problem = h("p", { className: "problem", role: "alert" });
    const confirm = h("button", { type: "submit", className: danger ? "danger" : "primary" }, label);
    /** @type {HTMLFormElement} */
    const form = h("form", {},
      h("h2", {}, title),
      text && h("p", { className: "muted" }, text),
      Object.entries(fields).map(([name, field]) => h("label", {}, field.label, input(name, field))),
      problem,
      h("div", { className: "buttons" }, button("Cancel", () => dialog.close()), confirm));
    /** @type {HTMLDialogElement} */
    const dialog = h("dialog", { onclose: () => dialog.remove() }, form);
    form.onsubmit = async (event) => {
      event.preventDefault();
      confirm.disabled = true;
      try {
        const result = await act(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value).trim()])));
        if (typeof result === "string") form.replaceChildren(h("p", {}, result), button("Done", () => dialog.close()));
        else dialog.close();
        dispatchEvent(new Event("acted"));
      } catch (error) {
        problem.textContent = /** @type {Error} */ (error).message;
        confirm.disabled = false;
      }
    };
    document.body.append(dialog);
    dialog.showModal();
  }, danger ? "danger" : "");
}

/** @param {string} text a JSON object, or nothing */
export function parseObject(text) {
  try {
    return JSON.parse(text || "{}");
  } catch {
    throw new Error('That is not JSON. Write it like {"map": "docks", "skill": 1200}.');
  }
}
