// Whatever is opened becomes a draft of its own when it is first edited, so nothing is replaced.

/** @typedef {{name: string, text: string, id?: string, time?: number, format?: number}} Model */

// The version of the language that a text is in. Links and drafts that name none are of the first
// that had a playground.
export const [FIRST_FORMAT, FORMAT] = [2, 3];
const PREFIX = "exactbayes.draft.";

/** The latest first. @returns {Model[]} */
export function drafts() {
  try {
    return Object.keys(localStorage)
      .filter((key) => key.startsWith(PREFIX))
      .map((id) => ({ format: FIRST_FORMAT, ...JSON.parse(localStorage[id]), id }))
      .sort((one, other) => other.time - one.time);
  } catch {
    return []; // Storage is switched off, which `keep` reports.
  }
}

/** Whether no other tab has gone its own way with this draft. @param {Model} model */
function isCurrent({ id, text }) {
  const stored = id && localStorage.getItem(id);
  return Boolean(stored && JSON.parse(stored).text === text);
}

/** The name, with a number if another draft has it. @param {string} name @param {string} id */
function unique(name, id) {
  const taken = new Set(drafts().flatMap((draft) => (draft.id === id ? [] : [draft.name])));
  let numbered = name;
  for (let number = 2; taken.has(numbered); number++)
    numbered = `${name.replace(/ \(\d+\)$/, "")} (${number})`;
  return numbered;
}

/**
 * Throws if storage is full or switched off.
 * @param {Model} model @param {string} text @param {string} [newName]
 */
export function keep(model, text, newName) {
  const old = isCurrent(model) && model.id;
  const id = old || `${PREFIX}${Date.now()}.${Math.random()}`;
  // Another tab may have renamed it.
  const name =
    old && !newName ? JSON.parse(localStorage[old]).name : unique(newName ?? model.name, id);
  const kept = { name, text, time: Date.now(), format: model.format ?? FORMAT };
  localStorage.setItem(id, JSON.stringify(kept));
  return { ...kept, id };
}

/** Deletes it, unless another tab has changed it since. Then it gives that work. @param {Model} model */
export function forget(model) {
  if (model.id && isCurrent(model)) localStorage.removeItem(model.id);
  return drafts().find(({ id }) => id === model.id);
}
