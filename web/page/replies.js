// The answers so far. A slow query goes to an engine of its own, so that it holds up no other.
import { Engine, Stopped } from "./engine.js";

/** @typedef {import("./findings.js").Finding} Finding */
/** @typedef {{start: number, end: number, key: string, text: string}} Question */
/** @typedef {{brief: string, rows: string[][], findings: Finding[], is_lasting: boolean, kind?: string}} Reply */

/** A query that takes more seconds than this is slow. */
export const PATIENCE = 2.5;
const MOST_KEPT = 2000;
const STOPPED = {
  brief: "stopped; click to try again",
  rows: [],
  findings: [],
  is_lasting: true,
  kind: "stopped",
};

/** A key may change at any edit of the model, so what is slow or stopped is known by its text. */
export class Replies {
  /** @type {Map<string, Reply>} */
  #byKey = new Map();
  /** @type {Set<string>} */
  #slow = new Set();
  /** @type {Set<string>} */
  #stopped = new Set();
  #background = new Engine(() => {});
  /** What the background engine is working on. @type {Question | undefined} */
  #running;
  /** @type {{model: string, language: string, questions: Question[]}} */
  #wanted = { model: "", language: "", questions: [] };
  #onNews;

  /** @param {() => void} onNews Called when a slow query starts or ends. */
  constructor(onNews) {
    this.#onNews = onNews;
  }

  get isBusy() {
    return Boolean(this.#running);
  }

  /** @param {Question} question @returns {Reply | undefined} */
  of = ({ key, text }) =>
    this.#byKey.get(key) ?? (key && this.#stopped.has(text) ? STOPPED : undefined);

  /** @param {Question} question */
  isOpen = ({ key }) => Boolean(key) && !this.#byKey.has(key);

  /** @param {Question} question */
  isSlow = ({ text }) => this.#slow.has(text);

  /** @param {Question} question */
  setSlow = ({ text }) => void this.#slow.add(text);

  /** @param {Question} question */
  resume = ({ text }) => void this.#stopped.delete(text);

  /** @param {Question} question @param {Reply | Error} outcome */
  keep({ key, text, start, end }, outcome, isSlow = false) {
    const failure = (/** @type {string} */ message) => {
      const findings = [{ start: 0, end: end - start, severity: "error", message }];
      return { brief: "", rows: [], findings, is_lasting: false };
    };
    this.#byKey.set(key, outcome instanceof Error ? failure(outcome.message) : outcome);
    this.#stopped.delete(text);
    if (!isSlow) this.#slow.delete(text);
  }

  /** An error names lines, which an edit may have moved. */
  forgetPassing() {
    for (const [key, reply] of this.#byKey) {
      if (!reply.is_lasting || this.#byKey.size > MOST_KEPT) this.#byKey.delete(key);
    }
  }

  /** Stops these, if they have no answer, and the query that is running. @param {Question[]} questions */
  stop(questions) {
    for (const question of questions.filter(this.isOpen)) {
      this.#slow.add(question.text);
      this.#stopped.add(question.text);
    }
    if (!this.#running) return;
    this.#stopped.add(this.#running.text);
    this.#background.stop();
  }

  /**
   * Answers those that are still open, in turn.
   * @param {string} model @param {string} language @param {Question[]} questions
   */
  async finish(model, language, questions) {
    this.#wanted = { model, language, questions };
    if (this.#running) {
      if (!questions.some(({ key }) => key === this.#running?.key)) this.#background.stop();
      return;
    }
    while (
      (this.#running = this.#wanted.questions.find(
        (question) => question.key && !this.of(question),
      ))
    ) {
      this.#onNews();
      await this.#answer(this.#running);
    }
    this.#onNews();
  }

  /** @param {Question} question */
  async #answer(question) {
    const { model, language, questions } = this.#wanted;
    try {
      await this.#background.call("read", model, language);
      const began = performance.now();
      const reply = await this.#background.call("reply", questions.indexOf(question));
      this.keep(question, reply, performance.now() - began > 1000 * PATIENCE);
    } catch (error) {
      if (!(error instanceof Stopped)) this.keep(question, /** @type {Error} */ (error), true);
    }
  }
}
