// A slider rewrites its parameter's number, so the text is always the whole model.
import { byId, element } from "./dom.js";

/** @typedef {{name: string, start: number, end: number, choices: string[]}} Slider */

export class Sliders {
  /** @type {(Slider & {input: HTMLInputElement, output: HTMLElement})[]} */
  #shown = [];
  #view;

  /** @param {import("@codemirror/view").EditorView} view */
  constructor(view) {
    this.#view = view;
  }

  /** @param {import("@codemirror/state").ChangeDesc} changes */
  follow(changes) {
    for (const own of this.#shown) {
      [own.start, own.end] = [changes.mapPos(own.start, -1), changes.mapPos(own.end, 1)];
    }
  }

  /** @param {Slider[]} sliders */
  show(sliders) {
    const names = (/** @type {Slider[]} */ list) => JSON.stringify(list.map((own) => own.name));
    if (names(sliders) !== names(this.#shown)) {
      this.#shown = sliders.map((own) => this.#made(own));
      const labels = this.#shown.map(({ name, input, output }) =>
        element("label", {}, element("span", {}, name), input, output),
      );
      byId("sliders").replaceChildren(...labels);
      byId("parameters").hidden = !sliders.length;
    }
    sliders.forEach(({ start, end, choices }, place) => {
      const own = Object.assign(this.#shown[place], { start, end });
      const text = this.#view.state.sliceDoc(start, end);
      // The scale must not change under the hand that moves it.
      if (document.activeElement !== own.input || !own.choices.includes(text))
        own.choices = choices;
      own.input.max = String(own.choices.length - 1);
      own.input.value = String(own.choices.indexOf(text));
      own.input.ariaValueText = own.output.textContent = text;
    });
  }

  /** @param {Slider} slider */
  #made(slider) {
    const own = { ...slider, input: element("input", { type: "range" }), output: element("span") };
    own.input.oninput = () => {
      // The text may have changed since it was last read.
      if (!own.choices.includes(this.#view.state.sliceDoc(own.start, own.end))) return;
      const insert = (own.output.textContent = own.choices[own.input.value]);
      this.#view.dispatch({
        changes: { from: own.start, to: own.end, insert },
        userEvent: "input.type",
      });
    };
    return own;
  }
}
