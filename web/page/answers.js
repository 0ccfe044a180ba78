// Each answer, beside or below its query.
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";
import { element } from "./dom.js";

/** @typedef {{end: number, brief: string, rows: string[][], kind: string, lang: string}} Shown */

/** A value and its decimal, so that a wide table breaks its lines between them. @param {string} cell */
const forms = (cell) =>
  cell.split(/( )(?=[≈=] \S+$)/).map((part) => (part === " " ? part : element("span", {}, part)));

class Answer extends WidgetType {
  /** @param {Shown} shown */
  constructor({ brief, rows, kind, lang }) {
    super();
    this.shown = { brief, rows, kind, lang };
  }

  /** @param {Answer} other */
  eq(other) {
    return JSON.stringify(this.shown) === JSON.stringify(other.shown);
  }

  /** @param {EditorView} view */
  toDOM(view) {
    const { brief, rows, kind, lang } = this.shown;
    const lines = rows.map((row, place) => {
      const span = row.length < rows[0].length ? { colspan: rows[0].length } : undefined;
      const cells = row.map((cell) =>
        place ? element("td", span, ...forms(cell)) : element("th", span, cell),
      );
      return element("tr", {}, ...cells);
    });
    const title = kind === "stopped" ? "Try again" : "Show the working (Ctrl+Enter)";
    const content = rows.length
      ? element("table", { lang }, ...lines)
      : element("span", { lang }, brief);
    const button = element("button", { class: `answer ${kind}`, title, tabindex: -1 }, content);
    const holder = element(rows.length ? "div" : "span", { class: "beside" }, button);
    button.onclick = () => {
      const anchor = view.posAtDOM(holder);
      // The query under the cursor is the chosen one.
      view.dispatch({ selection: { anchor } });
      view.dom.dispatchEvent(new CustomEvent("ask", { detail: anchor }));
    };
    return holder;
  }
}

/** @type {import("@codemirror/state").StateEffectType<Shown[]>} */
export const showAnswers = StateEffect.define();

export const answers = StateField.define({
  create: () => Decoration.none,
  update(earlier, change) {
    const effect = change.effects.find((candidate) => candidate.is(showAnswers));
    if (!effect) return earlier.map(change.changes);
    const placed = effect.value.map((/** @type {Shown} */ shown) =>
      Decoration.widget({ widget: new Answer(shown), side: 1, block: shown.rows.length > 0 }).range(
        change.newDoc.lineAt(shown.end).to,
      ),
    );
    return Decoration.set(placed, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** Where each answer stands. @param {import("@codemirror/state").EditorState} state */
export function answerEnds(state) {
  /** @type {number[]} */
  const ends = [];
  state.field(answers).between(0, state.doc.length, (from) => void ends.push(from));
  return ends;
}
