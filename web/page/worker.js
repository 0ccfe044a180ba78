// Runs the package. It has a thread of its own, so that a long query cannot freeze the page.
// Its files come from the page, which keeps them, so that it can start again with no network.
import { loadPyodide } from "pyodide";
// @ts-expect-error Pyodide has no types for it.
import createPyodideModule from "pyodide/pyodide.asm.mjs";

// The signal that editing/deadlines.py waits for, and how many of Python's polls go to each.
const SIGABRT = 6;
const POLLS = 1000;
// Otherwise SymPy's numbers would be FLINT's only if an earlier answer had happened to fetch it.
const ENVIRONMENT = { SYMPY_GROUND_TYPES: "python" };

/** @type {Map<string, (file: Blob | Error) => void>} */
const awaited = new Map();

/** @param {string} name @returns {Promise<Blob>} */
function file(name) {
  postMessage({ wants: name });
  return new Promise((resolve, reject) =>
    awaited.set(name, (content) => (content instanceof Blob ? resolve(content) : reject(content))),
  );
}

self.fetch = async (address) => new Response(await file(String(address).replace(/.*\//, "")));

/** @param {string} name */
const archive = async (name) => (await file(`${name}.tar.xz`)).arrayBuffer();

async function start() {
  const [python, engine] = await Promise.all([
    loadPyodide({ indexURL: `${location.origin}/`, createPyodideModule, env: ENVIRONMENT }),
    archive("engine"),
  ]);
  python.unpackArchive(engine, "xztar");
  // Python polls this for signals as it runs.
  let polls = 0;
  const clock = {
    get 0() {
      return ++polls % POLLS ? 0 : SIGABRT;
    },
    set 0(_) {},
  };
  python.setInterruptBuffer(/** @type {any} */ (clock));
  const call = python.runPython(`
from exactbayes.apps.editing.archives import watch_for_extras
from exactbayes.apps.editing.page import Playground
watch_for_extras()
Playground().call`);
  const fetched = new Set();
  /** @param {string} request */
  return async function answer(request) {
    for (;;) {
      /** @type {{needs?: string[]}} */
      const outcome = JSON.parse(call(request));
      const missing = outcome.needs?.filter((name) => !fetched.has(name)) ?? [];
      if (!missing.length) return outcome;
      for (const name of missing) {
        postMessage({ fetching: name });
        python.unpackArchive(await archive(name), "xztar");
        fetched.add(name);
      }
      python.runPython("import importlib; importlib.invalidate_caches()");
    }
  };
}

const started = start();
let turn = Promise.resolve();

onmessage = ({ data: { id, request, name, content } }) => {
  if (name) return awaited.get(name)?.(content);
  turn = turn.then(async () => {
    try {
      postMessage({ id, ...(await (await started)(request)) });
    } catch (error) {
      postMessage({ id, error: `the engine failed: ${String(error).trim().split("\n").at(-1)}` });
    }
  });
};
