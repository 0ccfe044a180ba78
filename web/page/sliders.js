// A slider rewrites its parameter's number, so the text is always the whole model.
import { EditorView } from "@codemirror/view";
import { answerEnds } from "./answers.js";
import { byId, element } from "./dom.js";

/** @typedef {{name: string, start: number, end: number, choices: string[], isListed: boolean}} Slider */

// About the height of a line of text, in pixels.
const LINE = 24;

export class Sliders {
  /** @type {(Slider & {input: HTMLInputElement, output: HTMLElement, moved: string})[]} */
  #shown = [];
  #view;

  /** @param {import("@codemirror/view").EditorView} view */
  constructor(view) {
    this.#view = view;
    // On a phone the sliders stay at the foot of the screen, and the errors go above them.
    new ResizeObserver(([{ target }]) =>
      document.body.style.setProperty("--sliders", `${target.clientHeight}px`),
    ).observe(byId("parameters"));
  }

  /** A slider is no use while no answer is in sight. */
  #showAnAnswer() {
    const ends = answerEnds(this.#view.state);
    const frame = this.#view.scrollDOM.getBoundingClientRect();
    const covered = getComputedStyle(byId("parameters")).position === "fixed";
    const foot = covered ? byId("parameters").getBoundingClientRect().top : frame.bottom;
    const isInSight = (/** @type {number} */ end) => {
      const bottom = this.#view.documentTop + this.#view.lineBlockAt(end).bottom;
      return Math.max(frame.top, 0) + LINE < bottom && bottom < foot;
    };
    if (ends.length && !ends.some(isInSight))
      this.#view.dispatch({ effects: EditorView.scrollIntoView(ends[0], { y: "center" }) });
  }

  /** @param {import("@codemirror/state").ChangeDesc} changes */
  follow(changes) {
    for (const slider of this.#shown) {
      [slider.start, slider.end] = [
        changes.mapPos(slider.start, -1),
        changes.mapPos(slider.end, 1),
      ];
    }
  }

  /** @param {Slider[]} sliders */
  show(sliders) {
    const names = (/** @type {Slider[]} */ list) =>
      JSON.stringify(list.map((slider) => slider.name));
    if (names(sliders) !== names(this.#shown)) {
      this.#shown = sliders.map((slider) => this.#made(slider));
      const labels = this.#shown.map(({ name, input, output }) =>
        element("label", {}, element("span", {}, name), input, output),
      );
      byId("sliders").replaceChildren(...labels);
      byId("parameters").hidden = !sliders.length;
    }
    sliders.forEach(({ start, end, choices, isListed }, place) => {
      const control = Object.assign(this.#shown[place], { start, end });
      const text = this.#view.state.sliceDoc(start, end);
      // The scale comes from the value, so it must not follow a value that the slider itself set.
      if (text !== control.moved || isListed) [control.choices, control.moved] = [choices, ""];
      control.input.max = String(control.choices.length - 1);
      control.input.value = String(control.choices.indexOf(text));
      control.input.ariaValueText = control.output.textContent = text;
    });
  }

  /** @param {Slider} slider */
  #made(slider) {
    const control = {
      ...slider,
      input: element("input", { type: "range" }),
      output: element("span"),
      moved: "",
    };
    control.input.onpointerdown = () => this.#showAnAnswer();
    control.input.oninput = () => {
      // The text may have changed since it was last read.
      if (!control.choices.includes(this.#view.state.sliceDoc(control.start, control.end))) return;
      const insert =
        (control.moved =
        control.output.textContent =
          control.choices[control.input.value]);
      this.#view.dispatch({
        changes: { from: control.start, to: control.end, insert },
        userEvent: "input.type",
      });
    };
    return control;
  }
}
