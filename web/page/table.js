// The chosen variable's table. A cell's slider asks for an edit, so the text is still all there is.
import { byId, element } from "./dom.js";

/** @typedef {{name: string, label: string, step: number, text: string, rounded: string, isSet: boolean, tips: number[], tipping: string}} Cell */
/** @typedef {{rows: {key: number[], heading: string, cells: Cell[]}[], note: string, text?: string, reset?: string}} Table */
/** A cell's row and state, and its slider's position, or null to reset it. @typedef {[number[], number, number | null]} Move */

// As in editing/cell_sliders.py.
const STEPS = 100;

export class TableView {
  /** @type {ReturnType<TableView["made"]>[]} */
  #controls = [];
  #note = element("p");
  #shape = "";
  #onMove;

  /** @param {(move: Move) => void} onMove */
  constructor(onMove) {
    this.#onMove = onMove;
  }

  /** @param {Table | null} table @param {boolean} isMoving Whether a slider is ahead of the text. */
  show(table, isMoving = false) {
    byId("table").hidden = !table;
    if (!table) return;
    const cells = table.rows.flatMap((row) => row.cells);
    const shape = JSON.stringify([table.text, table.reset, cells.map(({ name }) => name)]);
    // A slider that was made again would drop the pointer and the focus.
    if (shape !== this.#shape) this.#build(table);
    this.#shape = shape;
    this.#note.textContent = table.note;
    cells.forEach(({ step, text, rounded, isSet, tips, tipping }, place) => {
      const { input, output, marks, reset } = this.#controls[place];
      if (!isMoving) input.value = step;
      [output.textContent, output.title] = [rounded, text];
      input.title = tipping;
      input.ariaValueText = tipping ? `${text}; ${tipping}` : text;
      reset.disabled = !isSet;
      marks.replaceChildren(...tips.map((share) => element("i", { style: `--at: ${share}` })));
    });
  }

  /** @param {Table} table */
  #build({ rows, text, reset = "" }) {
    this.#controls = [];
    const parts = rows.flatMap(({ key, heading, cells }) => {
      const controls = cells.map((cell, state) => this.made(cell, key, state, reset));
      this.#controls.push(...controls);
      const lines = controls.flatMap(({ line }) => line);
      return heading ? [element("h3", {}, heading), ...lines] : lines;
    });
    const content = text
      ? element("pre", { tabindex: 0 }, text)
      : element("div", { id: "cells" }, ...parts);
    byId("table").replaceChildren(content, this.#note);
  }

  /** @param {Cell} cell @param {number[]} row @param {number} state @param {string} resetWord */
  made({ name, label }, row, state, resetWord) {
    const input = element("input", { type: "range", max: STEPS, "aria-label": name });
    const [output, marks] = [element("span", { class: "value" }), element("span")];
    const reset = element(
      "button",
      { title: resetWord, "aria-label": `${resetWord} ${name}` },
      "↺",
    );
    input.oninput = () => this.#onMove([row, state, input.valueAsNumber]);
    reset.onclick = () => {
      input.focus();
      this.#onMove([row, state, null]);
    };
    const track = element("span", { class: "track" }, marks, input);
    const line = [element("span", { title: name }, label), track, output, reset];
    return { input, output, marks, reset, line };
  }
}
