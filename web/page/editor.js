// CodeMirror, with completion and hover from the engine.
import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { EditorView, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
import { answers } from "./answers.js";
import { colours } from "./colours.js";
import { element } from "./dom.js";

/**
 * @param {Parameters<typeof colours>[0]} language
 * @param {import("./engine.js").Engine} engine
 * @param {(update: import("@codemirror/view").ViewUpdate) => void} onChange
 */
export function extensions(language, engine, onChange) {
  /** @type {import("@codemirror/autocomplete").CompletionSource} */
  async function complete({ state, pos, explicit }) {
    const line = state.doc.lineAt(pos);
    const sides = [state.sliceDoc(line.from, pos), state.sliceDoc(pos, line.to)];
    /** @type {[number, number, string[][]]} */
    const [before, after, choices] = await engine
      .call("complete", ...sides, explicit)
      .catch(() => [0, 0, []]);
    const options = choices.map(([label, detail]) => ({ label, detail }));
    return { from: pos - before, to: pos + after, options, filter: false };
  }

  const meanings = hoverTooltip(async (view, pos) => {
    const text = await engine.call("meaning", view.state.sliceDoc(0, pos)).catch(() => "");
    return text ? { pos, above: true, create: () => ({ dom: element("pre", {}, text) }) } : null;
  });

  /** @param {EditorView} view */
  const ask = (view) =>
    view.dom.dispatchEvent(new CustomEvent("ask", { detail: view.state.selection.main.head }));

  /** With no list open, Tab leaves the editor. @param {EditorView} view */
  const accept = (view) =>
    Boolean(selectedCompletion(view.state) || moveCompletionSelection(true)(view)) &&
    acceptCompletion(view);

  const keys = [
    { key: "Mod-Enter", run: ask },
    { key: "Tab", run: accept },
    ...defaultKeymap,
    ...historyKeymap,
    ...lintKeymap,
  ];
  return [
    lineNumbers(),
    history(),
    bracketMatching(),
    colours(language),
    // With nothing selected at first, Enter after a finished word starts a new line.
    autocompletion({ override: [complete], icons: false, selectOnOpen: false }),
    meanings,
    answers,
    keymap.of(keys),
    EditorView.domEventHandlers({
      // Left to the browser, typing over a selection can turn the answers within it into text.
      beforeinput({ inputType, data }, view) {
        if (inputType !== "insertText" || !data || view.state.selection.main.empty) return false;
        view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type" });
        return true;
      },
    }),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "The model and its questions" }),
    EditorView.updateListener.of((update) => {
      if (update.docChanged) onChange(update);
      else if (update.selectionSet) update.view.dom.dispatchEvent(new Event("cursor"));
    }),
  ];
}
