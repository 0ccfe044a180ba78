// Keeps the answers, errors, picture and working in step with the text.
import { setDiagnostics } from "@codemirror/lint";
import { showAnswers } from "./answers.js";
import { byId, element } from "./dom.js";
import { Engine, Stopped } from "./engine.js";
import { drawNetwork } from "./network.js";
import { Sliders } from "./sliders.js";

/** @typedef {{title: string, changes: import("@codemirror/state").ChangeSpec}} Fix */
/** @typedef {{start: number, end: number, severity: string, message: string, fixes?: Fix[]}} Finding */
/** @typedef {{start: number, end: number, key: string}} Question */
/** @typedef {{brief: string, rows: string[][], findings: Finding[], lasts: boolean, kind?: string}} Reply */

// After this many milliseconds a request is slow: it can be stopped, and an edit stops it.
const SLOW = 400;
const PATIENCE = 2500;
const MOST_KEPT = 2000;
const ADVICE = "Edit anything, and the answers follow. Click an answer for its working.";
const STOPPED = {
  brief: "stopped; click to try again",
  rows: [],
  findings: [],
  lasts: true,
  kind: "stopped",
};

export class Session {
  /** @type {Map<string, Reply>} */
  #replies = new Map();
  /** @type {{findings: Finding[], questions: Question[]}} */
  #outline = { findings: [], questions: [] };
  /** The offset of the query whose working is shown, and the variable whose table is. */
  #asked = -1;
  #chosen = -1;
  #worked = "";
  #isWanted = false;
  #isStale = false;
  #isRunning = false;
  #isLoading = true;
  #isStoppedByUser = false;
  #view;
  #sliders;

  /** @param {import("@codemirror/view").EditorView} view */
  constructor(view) {
    this.#view = view;
    this.#sliders = new Sliders(view);
    this.engine = new Engine(({ progress, fetching }) => {
      this.#isLoading = true;
      if (fetching) this.#say(`Loading ${fetching}, which this answer needs…`, true);
      else if (progress && progress < 1) byId("progress").value = progress;
      else byId("progress").removeAttribute("value");
    });
    view.dom.addEventListener("ask", (event) =>
      this.#ask(/** @type {CustomEvent} */ (event).detail),
    );
    byId("stop").onclick = () => this.#restart(true);
  }

  /** @param {import("@codemirror/state").ChangeDesc} [changes] None, for another model. */
  changed(changes) {
    if (changes) this.#sliders.follow(changes);
    else {
      this.#chosen = -1;
      this.#sliders.show([]);
    }
    document.body.classList.add("edited");
    this.#isWanted = false;
    this.#asked = changes && this.#asked >= 0 ? changes.mapPos(this.#asked, 1) : -1;
    for (const [key, reply] of this.#replies) {
      if (!reply.lasts || this.#replies.size > MOST_KEPT) this.#replies.delete(key);
    }
    this.#refresh();
  }

  /** @param {number} offset */
  #ask(offset) {
    [this.#asked, this.#worked] = [this.#view.state.doc.lineAt(offset).from, ""];
    const key = this.#outline.questions.find(({ end }) => this.#asked <= end)?.key ?? "";
    if (this.#replies.get(key) === STOPPED) this.#replies.delete(key);
    this.#isWanted = true;
    this.#refresh();
  }

  /** @param {boolean} isByUser */
  #restart(isByUser) {
    this.#isStoppedByUser = isByUser;
    this.#isLoading = true;
    this.engine.restart();
  }

  /** @param {string} words */
  #say(words, isBusy = false) {
    byId("state").textContent = words;
    byId("progress").hidden = !isBusy;
  }

  /** Only the last of the edits that come during a request is read. */
  async #refresh() {
    this.#isStale = true;
    document.body.ariaBusy = "true";
    if (this.#isRunning) return;
    this.#isRunning = true;
    let words = ADVICE;
    while (this.#isStale) {
      this.#isStale = false;
      try {
        await this.#update();
        words = ADVICE;
      } catch (error) {
        const isStopped = error instanceof Stopped;
        words = isStopped
          ? "Stopped. Edit the model to go on."
          : /** @type {Error} */ (error).message;
        if (!this.#isStale) this.#view.dispatch({ effects: showAnswers.of([]) });
      }
    }
    this.#isRunning = false;
    this.#say(words);
    document.body.ariaBusy = "false";
  }

  /** @param {unknown[]} request */
  async #call(...request) {
    const began = performance.now();
    const timer = setInterval(() => {
      if (this.#isLoading && byId("progress").hasAttribute("value")) return;
      if (!this.#isLoading) this.#say("Working…", true);
      if (byId("stop").hidden) this.#paint();
      byId("stop").hidden = false;
      if (this.#isStale && !this.#isLoading && performance.now() - began > PATIENCE)
        this.#restart(false);
    }, SLOW);
    try {
      return await this.engine.call(...request);
    } finally {
      clearInterval(timer);
      byId("stop").hidden = true;
    }
  }

  async #update() {
    if (this.#isLoading) await this.engine.call("complete", "", false);
    this.#isLoading = false;
    this.#outline = { findings: [], questions: [] };
    const outline = await this.#call("read", this.#view.state.doc.toString());
    if (this.#isStale) return;
    this.#outline = outline;
    this.#sliders.show(outline.sliders);
    for (const [place, { key }] of this.#outline.questions.entries()) {
      if (key && !this.#replies.has(key)) await this.#answer(place, key);
      if (this.#isStale) return;
    }
    this.#paint();
    // The answers go on the screen before the picture and the working are made.
    await new Promise((resolve) => setTimeout(resolve));
    if (this.#isStale) return;
    drawNetwork(outline.network, (place) => {
      this.#chosen = place === this.#chosen ? -1 : place;
      this.#refresh();
    });
    byId("table").hidden = !outline.network.nodes[this.#chosen];
    if (!byId("table").hidden) byId("table").textContent = await this.#call("table", this.#chosen);
    await this.#work();
    if (this.#isWanted && !this.#isStale) {
      this.#isWanted = false;
      byId("explanation").focus({ preventScroll: true });
      byId("explanation").scrollIntoView({ block: "nearest" });
    }
  }

  /** @param {number} place @param {string} key */
  async #answer(place, key) {
    try {
      this.#replies.set(key, await this.#call("reply", place));
      this.#isLoading = false;
    } catch (error) {
      const { start, end } = this.#outline.questions[place];
      const finding = {
        start: 0,
        end: end - start,
        severity: "error",
        message: /** @type {Error} */ (error).message,
      };
      const isStopped = error instanceof Stopped;
      if (!isStopped)
        this.#replies.set(key, { brief: "", rows: [], findings: [finding], lasts: false });
      else if (this.#isStoppedByUser) this.#replies.set(key, STOPPED);
      this.#paint();
      this.#isStale ||= isStopped;
    }
  }

  #paint() {
    if (this.#isStale) return;
    document.body.classList.remove("edited");
    const findings = [...this.#outline.findings];
    const shown = this.#outline.questions.map(({ start, end, key }) => {
      const reply = this.#replies.get(key);
      for (const own of reply?.findings ?? [])
        findings.push({ ...own, start: own.start + start, end: own.end + start });
      const isWrong = reply?.findings.some((own) => own.severity === "error");
      if (reply?.brief) return { ...reply, end, kind: reply.kind ?? (isWrong ? "wrong" : "") };
      const brief = isWrong ? "no answer" : key && !reply ? "…" : "waits for an error to be mended";
      return { end, rows: [], brief, kind: "waiting" };
    });
    const { state } = this.#view;
    const within = (/** @type {number} */ offset) => Math.min(offset, state.doc.length);
    const diagnostics = findings.map(({ start, end, severity, message, fixes = [] }) => ({
      from: within(start),
      to: within(end),
      severity: /** @type {"error" | "info"} */ (severity === "error" ? "error" : "info"),
      message,
      actions: fixes.map(({ title, changes }) => ({
        name: title,
        // Its offsets hold only for the text that was read.
        apply: () => this.#view.state.doc === state.doc && this.#view.dispatch({ changes }),
      })),
    }));
    this.#view.dispatch(setDiagnostics(state, diagnostics), { effects: showAnswers.of(shown) });
    const items = diagnostics
      .sort((one, other) => one.from - other.from)
      .map(({ from, severity, message, actions }) => {
        const button = element("button", {}, `Line ${state.doc.lineAt(from).number}`);
        button.onclick = () => {
          this.#view.dispatch({
            selection: { anchor: Math.min(from, this.#view.state.doc.length) },
            scrollIntoView: true,
          });
          this.#view.focus();
        };
        const words = element("span", {}, message);
        for (const { name, apply } of actions) {
          const fix = element("button", { class: "fix" }, name);
          fix.onclick = apply;
          words.append(fix);
        }
        return element("li", { class: severity }, button, words);
      });
    byId("faults").replaceChildren(...items);
  }

  async #work() {
    const { questions } = this.#outline;
    const place = Math.max(
      questions.findIndex(({ end }) => this.#asked <= end),
      0,
    );
    const question = questions[place];
    const reply = question && this.#replies.get(question.key);
    if (this.#isStale || (question?.key && question.key === this.#worked)) return;
    byId("asked").textContent = question
      ? this.#view.state.sliceDoc(question.start, question.end)
      : "";
    if (!reply?.brief || reply === STOPPED) {
      this.#worked = "";
      const words = question
        ? "This question has no answer yet."
        : "Write a question, such as P(X | Y=1), to see how it is worked out.";
      return byId("working").replaceChildren(element("p", {}, words));
    }
    this.#worked = question.key;
    try {
      // The package escapes all that comes from the model, as it does in a sheet.
      byId("working").innerHTML = await this.#call("working", place);
    } catch (error) {
      byId("working").replaceChildren(element("pre", {}, /** @type {Error} */ (error).message));
      this.#isStale ||= error instanceof Stopped;
    }
  }
}
