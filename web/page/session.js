// Keeps the answers, errors, picture and working in step with the text.
import { redo, undo } from "@codemirror/commands";
import { EditorView } from "@codemirror/view";
import { showAnswers } from "./answers.js";
import { byId, element } from "./dom.js";
import { Engine, Stopped } from "./engine.js";
import { fetchExtras, loading } from "./files.js";
import { showFindings } from "./findings.js";
import { ENGLISH, chosenLanguage } from "./languages.js";
import { drawDiagrams } from "./states.js";
import { drawNetwork } from "./network.js";
import { PATIENCE, Replies } from "./replies.js";
import { Sliders } from "./sliders.js";
import { TableView } from "./table.js";

/** @typedef {import("./replies.js").Question} Question */

// The seconds that each query has at first. A longer request can be stopped.
const MOMENT = 0.3;
// The seconds that the bars have, and those that they have if the reader chooses to wait.
const [BARS, AWAITED_BARS] = [0.5, 60];
// A query is scrolled into sight with room for its answer.
const SEEN = { yMargin: 120 };
const ADVICE = "Edit anything, and the answers follow. Click an answer for its working.";

export class Session {
  #replies = new Replies(() => this.#onNews());
  /** @type {{findings: import("./findings.js").Finding[], questions: Question[], language: string} | undefined} */
  #outline;
  /** The offset of the query whose working is shown, and the variable whose table is. */
  #asked = -1;
  #chosen = "";
  /** The place of the query that the bars follow. @type {number | null} */
  #followed = null;
  #barSeconds = BARS;
  /** The last move of a cell that is not yet in the text. @type {import("./table.js").Move | undefined} */
  #move;
  #isMoving = false;
  #table = new TableView((move) => {
    // A slider of an earlier text may stand for a cell that is gone.
    if (this.#isTableOld) return;
    this.#move = move;
    this.#run();
  });
  #isTableOld = true;
  /** The key of the working that is shown. */
  #worked = "";
  #isWanted = false;
  #isStale = false;
  #isRunning = false;
  #isOverdue = false;
  #words = ADVICE;
  #view;
  #sliders;

  /** @param {import("@codemirror/view").EditorView} view */
  constructor(view) {
    this.#view = view;
    this.#sliders = new Sliders(view);
    this.engine = new Engine((name) =>
      this.#say(`Loading ${name}, which this answer needs…`, true),
    );
    loading.addEventListener("progress", (event) => {
      const share = /** @type {CustomEvent} */ (event).detail;
      if (share < 1) byId("progress").value = share;
      else byId("progress").removeAttribute("value");
    });
    view.dom.addEventListener("ask", (event) =>
      this.#ask(/** @type {CustomEvent} */ (event).detail),
    );
    view.dom.addEventListener("cursor", () => {
      if (!this.#outline || this.#atCursor() === this.#followed) return;
      [this.#move, this.#isTableOld] = [undefined, true];
      document.body.classList.add("outdated");
      this.#refresh();
    });
    byId("table").onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
      event.preventDefault();
      (event.shiftKey ? redo : undo)(view);
    };
    byId("wait").onclick = () => {
      this.#barSeconds = AWAITED_BARS;
      this.#refresh();
    };
    byId("stop").onclick = () => this.#stop();
  }

  /** @param {import("@codemirror/state").ChangeDesc} [changes] None, for another model. */
  changed(changes) {
    if (changes) this.#sliders.follow(changes);
    else {
      this.#chosen = "";
      this.#sliders.show([]);
    }
    if (!this.#isMoving) [this.#move, this.#isTableOld, this.#barSeconds] = [undefined, true, BARS];
    document.body.classList.add("edited", "outdated");
    [this.#isWanted, this.#outline] = [false, undefined];
    this.#asked = changes && this.#asked >= 0 ? changes.mapPos(this.#asked, 1) : -1;
    this.#replies.forgetPassing();
    this.#refresh();
  }

  /** @param {number} offset */
  #ask(offset) {
    [this.#asked, this.#worked] = [this.#view.state.doc.lineAt(offset).from, ""];
    const question = this.#outline?.questions.find(({ end }) => this.#asked <= end);
    if (question) this.#replies.resume(question);
    this.#isWanted = true;
    document.body.classList.add("outdated");
    this.#refresh();
  }

  /** The place of the query on the cursor's line, if there is one. */
  #atCursor() {
    const { doc, selection } = this.#view.state;
    const { from, to } = doc.lineAt(selection.main.head);
    const place = this.#outline?.questions.findIndex(
      ({ start, end }) => start <= to && from <= end,
    );
    return place === undefined || place < 0 ? null : place;
  }

  #stop() {
    this.#barSeconds = BARS;
    const questions = this.#outline?.questions ?? [];
    this.#replies.stop(this.#isOverdue ? questions : questions.filter(this.#replies.isSlow));
    if (this.#isOverdue) this.engine.stop();
  }

  /** @param {string} words */
  #say(words, isBusy = false) {
    byId("state").textContent = words;
    byId("progress").hidden = !isBusy;
  }

  #showStatus() {
    const isLong = this.#isOverdue || this.#replies.isBusy;
    byId("stop").hidden = !isLong;
    document.body.ariaBusy = String(this.#isRunning || this.#replies.isBusy);
    if (!(this.#isRunning && this.engine.isLoading))
      this.#say(isLong ? "Working…" : this.#words, isLong);
  }

  #onNews() {
    this.#paint();
    this.#showStatus();
  }

  #refresh() {
    this.#isStale = true;
    this.#run();
  }

  /**
   * Only the last of the edits that come during a request is read. A move waits for the bars of
   * the one before, so that they keep up with a slider that never rests.
   */
  async #run() {
    document.body.ariaBusy = "true";
    if (this.#isRunning) return;
    this.#isRunning = true;
    while (this.#isStale || this.#move) {
      const isStale = this.#isStale;
      this.#isStale = false;
      try {
        await (isStale ? this.#update() : this.#writeMove());
        this.#words = ADVICE;
      } catch (error) {
        const { message } = /** @type {Error} */ (error);
        this.#words = error instanceof Stopped ? "Stopped. Edit the model to go on." : message;
        if (!this.#isStale) this.#giveUp();
      }
    }
    this.#isRunning = false;
    this.#showStatus();
    fetchExtras();
  }

  async #writeMove() {
    const [move = [], { doc }] = [this.#move, this.#view.state];
    this.#move = undefined;
    const [change] = await this.#call("move", this.#chosen, ...move);
    if (!change || this.#isTableOld || this.#view.state.doc !== doc) return this.#refresh();
    const anchor = change.from + change.insert.length;
    // On a phone the whole page would scroll, and take the slider from under the finger.
    const { scrollHeight, clientHeight } = this.#view.scrollDOM;
    const effects = scrollHeight > clientHeight ? EditorView.scrollIntoView(anchor, SEEN) : [];
    this.#isMoving = true;
    this.#view.dispatch({
      changes: change,
      selection: { anchor },
      effects,
      userEvent: "input.type",
    });
    this.#isMoving = false;
  }

  /** @param {string} language */
  async #drawNetwork(language) {
    this.#followed = this.#atCursor();
    const network = await this.#call("network", this.#followed, this.#barSeconds);
    if (this.#isStale) return;
    byId("caption").lang = byId("network").lang = byId("table").lang = language;
    drawNetwork(network, this.#chosen, (name) => {
      this.#chosen = name === this.#chosen ? "" : name;
      [this.#move, this.#isTableOld] = [undefined, true];
      this.#refresh();
    });
    const table = this.#chosen ? await this.#call("table", this.#chosen, this.#barSeconds) : null;
    if (this.#isStale) return;
    this.#table.show(table, Boolean(this.#move));
    this.#isTableOld = false;
  }

  /** Nothing of an earlier text may stay as if it were of this one. */
  #giveUp() {
    this.#paint();
    this.#showWorking("", element("p", {}, this.#words));
    this.#move = undefined;
    this.#table.show(null);
    drawNetwork({ size: 0, nodes: [], edges: [], caption: "", isSlow: false }, "", () => {});
    if (!this.#outline) {
      drawDiagrams([]);
      this.#replies.finish("", ENGLISH, []);
    }
    document.body.classList.remove("outdated");
  }

  /** @param {unknown[]} request */
  async #call(...request) {
    let seconds = 0;
    const timer = setInterval(() => {
      if (this.engine.isLoading && byId("progress").hasAttribute("value")) return;
      if (this.#outline && !this.#isOverdue) this.#paint();
      this.#isOverdue = true;
      this.#showStatus();
      if (!this.engine.isLoading) seconds += 2 * MOMENT;
      if (this.#isStale && seconds > 2 * PATIENCE) this.engine.stop();
    }, 2000 * MOMENT);
    try {
      return await this.engine.call(...request);
    } finally {
      clearInterval(timer);
      this.#isOverdue = false;
      byId("stop").hidden = !this.#replies.isBusy;
    }
  }

  async #update() {
    if (this.engine.isLoading) {
      this.#say("Loading the engine…", true);
      await this.engine.call("complete", "", "", false);
    }
    const model = this.#view.state.doc.toString();
    const outline = await this.#call("read", model, chosenLanguage());
    if (this.#isStale) return;
    /** @type {Question[]} */
    const questions = outline.questions;
    for (const question of questions) question.text = model.slice(question.start, question.end);
    this.#outline = outline;
    this.#sliders.show(outline.sliders);

    const { isSlow } = this.#replies;
    const isQuick = (/** @type {Question} */ question) => !isSlow(question);
    // A library holds the engine for seconds, so all that does without it is shown first.
    const needsLibrary = await this.#answer(questions, isQuick, MOMENT, "reply_without_fetching");
    if (needsLibrary && !this.#isStale) await this.#drawPanel(outline);
    await this.#answer(questions, isQuick, PATIENCE);
    // The answers go on the screen before the picture and the working are made.
    await new Promise((resolve) => setTimeout(resolve));
    if (this.#isStale) return;
    // An edit may have made a slow query quick.
    await this.#answer(questions, isSlow, MOMENT);
    if (this.#isStale) return;
    this.#replies.finish(model, outline.language, questions);
    if ((await this.#drawPanel(outline)) && this.#isWanted) {
      this.#isWanted = false;
      byId("explanation").focus({ preventScroll: true });
      byId("explanation").scrollIntoView({ block: "nearest" });
    }
  }

  /**
   * Shows the pictures and the working, and tells whether they are up to date.
   * @param {{questions: Question[], language: string, hasFamilies: boolean}} outline
   */
  async #drawPanel({ questions, language, hasFamilies }) {
    await this.#drawNetwork(language);
    if (this.#move) return false;
    await this.#work(questions, language);
    if (this.#isStale) return false;
    await this.#drawChains(hasFamilies);
    byId("diagrams").lang = language;
    if (this.#isStale) return false;
    document.body.classList.remove("outdated");
    return true;
  }

  /**
   * Answers those that are due, and tells whether one is left open for want of a library.
   * @param {Question[]} questions
   * @param {(question: Question) => boolean} isDue
   * @param {number} seconds How long each may take.
   */
  async #answer(questions, isDue, seconds, request = "reply") {
    let [isNews, needsLibrary] = [document.body.classList.contains("edited"), false];
    for (const [place, question] of questions.entries()) {
      if (this.#isStale || !this.#replies.isOpen(question) || !isDue(question)) continue;
      const outcome = await this.#call(request, place, seconds).catch((error) => error);
      if (outcome instanceof Stopped) throw outcome;
      if (outcome) this.#replies.keep(question, outcome);
      else if (seconds === PATIENCE) this.#replies.setSlow(question);
      needsLibrary ||= outcome === false;
      isNews = true;
    }
    if (isNews) this.#paint();
    return needsLibrary;
  }

  /** @param {boolean} hasFamilies */
  async #drawChains(hasFamilies) {
    const outcome = hasFamilies && (await this.#call("diagrams", PATIENCE).catch((error) => error));
    if (outcome instanceof Stopped) throw outcome;
    drawDiagrams(Array.isArray(outcome) ? outcome : []);
  }

  #paint() {
    if (this.#isStale) return;
    document.body.classList.remove("edited");
    const findings = [...(this.#outline?.findings ?? [])];
    const shown = (this.#outline?.questions ?? []).map((question) => {
      const { start, end, key } = question;
      const reply = this.#replies.of(question);
      for (const finding of reply?.findings ?? [])
        findings.push({ ...finding, start: finding.start + start, end: finding.end + start });
      const isWrong = reply?.findings.some((finding) => finding.severity === "error");
      const lang = (!reply?.kind && this.#outline?.language) || ENGLISH;
      if (reply?.brief)
        return { ...reply, end, lang, kind: reply.kind ?? (isWrong ? "wrong" : "") };
      const brief = isWrong ? "no answer" : key && !reply ? "…" : "waits for an error to be mended";
      return { end, rows: [], brief, lang: ENGLISH, kind: "waiting" };
    });
    this.#view.dispatch({ effects: showAnswers.of(shown) });
    showFindings(this.#view, findings);
  }

  /** @param {string} asked @param {Node} content */
  #showWorking(asked, content, key = "", language = ENGLISH) {
    this.#worked = key;
    byId("working").lang = language;
    byId("asked").textContent = asked;
    byId("working").replaceChildren(content);
  }

  /** @param {Question[]} questions @param {string} language */
  async #work(questions, language) {
    const place = Math.max(
      questions.findIndex(({ end }) => this.#asked <= end),
      0,
    );
    const question = questions[place];
    if (this.#isStale || (question?.key && question.key === this.#worked)) return;
    const say = (/** @type {string} */ words) =>
      this.#showWorking(question?.text ?? "", element("p", {}, words));
    if (!question) return say("Write a question, such as P(X | Y=1), to see how it is worked out.");
    const reply = this.#replies.of(question);
    if (question.key && this.#replies.isSlow(question) && !(this.#isWanted && reply))
      return say("This question is slow. Once it has an answer, click that for the working.");
    if (!reply?.brief) return say("This question has no answer yet.");
    const outcome = await this.#call("working", place).catch((error) => error);
    if (outcome instanceof Stopped) throw outcome;
    const content = element(outcome instanceof Error ? "pre" : "div");
    if (outcome instanceof Error) content.textContent = outcome.message;
    // The package escapes all that comes from the model, as it does in a sheet.
    else content.innerHTML = outcome;
    this.#showWorking(
      question.text,
      content,
      question.key,
      outcome instanceof Error ? ENGLISH : language,
    );
    await this.#plot(place, content);
  }

  /** Puts a query's picture, if it has one, above its working. @param {number} place @param {Element} working */
  async #plot(place, working) {
    if (this.#isStale) return void (this.#worked = "");
    const outcome = await this.#call("picture", place, 2 * PATIENCE).catch((error) => error);
    if (outcome instanceof Stopped) throw outcome;
    if (typeof outcome === "string") working.insertAdjacentHTML("beforebegin", outcome);
  }
}
