// Runs the package. It has a thread of its own, so that a long query cannot freeze the page.
/* global FIRST_BYTES */

let loaded = 0;
const plainFetch = fetch;
// Pyodide tells nothing of its progress, so its bytes are counted as they pass.
self.fetch = async (...request) => {
  const response = await plainFetch(...request);
  if (!response.ok || !response.body) throw new Error(`cannot load ${response.url}`);
  const counter = new TransformStream({
    transform(chunk, stream) {
      loaded += chunk.length;
      // @ts-expect-error bundle.js defines it.
      postMessage({ progress: loaded / FIRST_BYTES });
      stream.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
};

/** @param {string} name */
const archive = async (name) => (await fetch(`${name}.tar.xz`)).arrayBuffer();

async function start() {
  const indexURL = new URL(".", location.href).href;
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const [python, engine] = await Promise.all([loadPyodide({ indexURL }), archive("engine")]);
  python.unpackArchive(engine, "xztar");
  const call = python.runPython(
    "from exactbayes.editing.page import Playground\nPlayground().call",
  );
  /** @param {string} request */
  return async function answer(request) {
    for (const fetched = new Set(); ;) {
      const outcome = JSON.parse(call(request));
      if (!outcome.needs || fetched.has(outcome.needs)) return outcome;
      fetched.add(outcome.needs);
      postMessage({ fetching: outcome.needs });
      python.unpackArchive(await archive(outcome.needs), "xztar");
      python.runPython("import importlib; importlib.invalidate_caches()");
    }
  };
}

const started = start();
let turn = Promise.resolve();
onmessage = ({ data: { id, request } }) => {
  turn = turn.then(async () => {
    try {
      postMessage({ id, ...(await (await started)(request)) });
    } catch (error) {
      postMessage({ id, error: `the engine failed: ${String(error).trim().split("\n").at(-1)}` });
    }
  });
};
