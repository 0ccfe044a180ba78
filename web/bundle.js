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

const first = ["pyodide.asm.wasm", "python_stdlib.zip"];
for (const name of [...first, "pyodide.mjs", "pyodide.asm.mjs", "pyodide-lock.json"]) {
  copyFileSync(join(runtime, name), join(site, name));
}
copyFileSync(join(web, "page/index.html"), join(site, "index.html"));
const bytes = [...first, "engine.tar.xz"].reduce((sum, n) => sum + statSync(join(site, n)).size, 0);
await build({
  entryPoints: ["main.js", "worker.js", "style.css"].map((name) => join(web, "page", name)),
  outdir: site,
  bundle: true,
  minify: true,
  format: "esm",
  define: { FIRST_BYTES: String(bytes) },
});
