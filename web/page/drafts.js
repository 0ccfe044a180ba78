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

/** Throws if storage is full or switched off. @param {Model} model @param {string} text */
export function keep(model, text) {
  const stored = model.id && localStorage.getItem(model.id);
  // Another tab may have gone its own way with this draft.
  const isOurs = stored && JSON.parse(stored).text === model.text;
  const id = (isOurs && model.id) || `${PREFIX}${Date.now()}.${Math.random()}`;
  const kept = { name: model.name, text, time: Date.now(), format: model.format ?? FORMAT };
  localStorage.setItem(id, JSON.stringify(kept));
  return { ...kept, id };
}

/** @param {string} id */
export const forget = (id) => localStorage.removeItem(id);
