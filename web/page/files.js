// The engine's files. Each is fetched once and kept, since a stopped engine needs them all again.
/* global FIRST_FILES */

/** The size of each file that the first answer needs. @type {Record<string, number>} */
// @ts-expect-error bundle.js defines it.
const sizes = FIRST_FILES;
const total = Object.values(sizes).reduce((sum, size) => sum + size);
/** @type {Map<string, Promise<Blob>>} */
const kept = new Map();
/** @type {Map<string, number>} */
const loaded = new Map();

/** Its `progress` events tell what share of the first files has come. */
export const loading = new EventTarget();

/** @param {string} name */
async function fetched(name) {
  const response = await fetch(name);
  if (!response.ok || !response.body) throw new Error(response.statusText);
  loaded.set(name, 0);
  const counter = new TransformStream({
    transform(chunk, stream) {
      loaded.set(name, (loaded.get(name) ?? 0) + chunk.length);
      const detail = [...loaded.values()].reduce((sum, size) => sum + size) / total;
      loading.dispatchEvent(new CustomEvent("progress", { detail }));
      stream.enqueue(chunk);
    },
  });
  const content = await new Response(response.body.pipeThrough(counter)).arrayBuffer();
  const type = name.endsWith(".wasm") ? "application/wasm" : "text/javascript";
  return new Blob([content], { type });
}

/** @param {string} name */
export function file(name) {
  const content =
    kept.get(name) ??
    fetched(name).catch(() => {
      kept.delete(name);
      throw new Error(`${name} could not be loaded. Check the connection, and edit to try again.`);
    });
  kept.set(name, content);
  return content;
}

/** Gets the rest of the engine while there is a network. A failure is told only if it is needed. */
export const fetchExtras = () => void file("engine-extras.tar.xz").catch(() => {});

export const firstFiles = () => Promise.all(Object.keys(sizes).map(file));
