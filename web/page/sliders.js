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
    sliders.forEach(({ start, end, choices, isListed }, place) => {
      const own = Object.assign(this.#shown[place], { start, end });
      const text = this.#view.state.sliceDoc(start, end);
      // The scale comes from the value, so it must not follow a value that the slider itself set.
      if (text !== own.moved || isListed) [own.choices, own.moved] = [choices, ""];
      own.input.max = String(own.choices.length - 1);
      own.input.value = String(own.choices.indexOf(text));
      own.input.ariaValueText = own.output.textContent = text;
    });
  }

  /** @param {Slider} slider */
  #made(slider) {
    const own = {
      ...slider,
      input: element("input", { type: "range" }),
      output: element("span"),
      moved: "",
    };
    own.input.onpointerdown = () => this.#showAnAnswer();
    own.input.oninput = () => {
      // The text may have changed since it was last read.
      if (!own.choices.includes(this.#view.state.sliceDoc(own.start, own.end))) return;
      const insert = (own.moved = own.output.textContent = own.choices[own.input.value]);
      this.#view.dispatch({
        changes: { from: own.start, to: own.end, insert },
        userEvent: "input.type",
      });
    };
    return own;
  }
}
