// Errors and notes: marks in the text, and a list below it.
import { setDiagnostics } from "@codemirror/lint";
import { byId, element } from "./dom.js";

/** @typedef {{title: string, changes: import("@codemirror/state").ChangeSpec}} Fix */
/** @typedef {{start: number, end: number, severity: string, message: string, fixes?: Fix[]}} Finding */

/** @param {import("@codemirror/view").EditorView} view @param {Finding[]} findings */
export function showFindings(view, findings) {
  const { state } = view;
  const within = (/** @type {number} */ offset) => Math.min(offset, view.state.doc.length);
  const diagnostics = findings.map(({ start, end, severity, message, fixes = [] }) => ({
    from: within(start),
    to: within(end),
    severity: /** @type {"error" | "info"} */ (severity === "error" ? "error" : "info"),
    message,
    actions: fixes.map(({ title, changes }) => ({
      name: title,
      // Its offsets hold only for the text that was read.
      apply: () => view.state.doc === state.doc && view.dispatch({ changes }),
    })),
  }));
  view.dispatch(setDiagnostics(state, diagnostics));
  const items = diagnostics
    .sort((one, other) => one.from - other.from)
    .map(({ from, severity, message, actions }) => {
      const button = element("button", {}, `Line ${state.doc.lineAt(from).number}`);
      button.onclick = () => {
        view.dispatch({ selection: { anchor: within(from) }, scrollIntoView: true });
        view.focus();
      };
      // The fixes go above the advice, where they are seen without scrolling.
      const [headline, ...advice] = message.split("\n");
      const words = element("span", {}, headline);
      for (const { name, apply } of actions) {
        const fix = element("button", { class: "fix" }, name);
        fix.onclick = apply;
        words.append(fix);
      }
      words.append(element("div", {}, advice.join("\n")));
      return element("li", { class: severity }, button, words);
    });
  byId("faults").replaceChildren(...items);
}
