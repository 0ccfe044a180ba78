// The part of build.py that needs Node.js: `node bundle.js STAGE SITE`.
import { copyFileSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { loadPyodide } from "pyodide";

const [stage, site] = process.argv.slice(2);
const web = import.meta.dirname;
const runtime = join(web, "../node_modules/pyodide");

const python = await loadPyodide();
python.mountNodeFS("/stage", stage);
python.mountNodeFS("/site", site);
python.runPython(readFileSync(join(web, "pack.py"), "utf8"));

const first = ["pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json"];
for (const name of first) copyFileSync(join(runtime, name), join(site, name));
copyFileSync(join(web, "page/index.html"), join(site, "index.html"));

/** @param {string[]} names @param {import("esbuild").BuildOptions} options */
const bundle = (names, options) =>
  build({
    entryPoints: names.map((name) => join(web, "page", name)),
    outdir: site,
    bundle: true,
    minify: true,
    format: "esm",
    ...options,
  });

// Pyodide imports these only under Node.js.
await bundle(["worker.js"], { external: ["node:*", "ws"] });
const sizes = [...first, "engine.tar.xz", "worker.js"].map((n) => [
  n,
  statSync(join(site, n)).size,
]);
await bundle(["main.js", "style.css"], {
  define: { FIRST_FILES: JSON.stringify(Object.fromEntries(sizes)) },
});
