// Marks what a reader types. What is not understood, or could mean two things, gets a question.
import { Unclear, evaluate, minus, over, readings, shifted, times, whole } from "./numbers.js";

/** @typedef {import("./numbers.js").Typed} Answer */
/**
 * @typedef {object} Numeric
 * @property {string} value
 * @property {[string, string][]} slips
 * @property {string[]} [tabled] What each reading of a normal table gives.
 * @property {number} [places]
 * @property {boolean} [percent] Whether all these are in hundredths.
 */
/** @typedef {{variables: [string, string[]][], right: string[][]}} Choice */
/** @typedef {["right" | "wrong" | "unsure", string]} Verdict */

const LONGEST = 500;
/** @type {Record<string, string>} What marker.py gives. */
const WORDING = JSON.parse(document.querySelector("main")?.dataset.marker ?? "");

/** @param {string} name @param {Record<string, string>} gaps */
const said = (name, gaps = {}) => WORDING[name].replace(/\{(\w+)\}/g, (_, gap) => gaps[gap]);
const withDecimalMark = (/** @type {string} */ text) => text.replaceAll(".", WORDING.decimalMark);

const size = (/** @type {bigint} */ number) => (number < 0n ? -number : number);
const equals = (/** @type {Answer} */ typed, /** @type {Answer} */ value) =>
  !minus(typed, value).top;

const placeOf = (/** @type {number} */ places) => ({ top: 1n, bottom: 10n ** BigInt(places) });

/** The value in units of the last place that was typed. Halves go up. */
function unitsOf(/** @type {Answer} */ value, /** @type {Answer} */ unit) {
  const { top, bottom } = over(value, unit);
  return (top < 0n ? -1n : 1n) * (((2n * size(top)) / bottom + 1n) / 2n);
}

function roundsTo(/** @type {Answer} */ typed, /** @type {Answer} */ value) {
  const { unit } = typed;
  if (!unit || !typed.top) return false;
  return equals(typed, times(whole(unitsOf(value, unit)), unit));
}

/** @returns {Verdict} */
function marked(/** @type {Answer} */ typed, /** @type {Numeric} */ expected) {
  const value = evaluate(expected.value);
  if (equals(typed, value)) return ["right", said("right")];
  // The places that a teacher asks for are enough, however few digits they hold.
  const asked = expected.places === undefined ? null : placeOf(expected.places);
  const isAsAsked = (/** @type {Answer} */ right) =>
    asked && equals(typed, times(whole(unitsOf(right, asked)), asked));
  if (isAsAsked(value)) return ["right", said("right")];
  if (asked && typed.unit && minus(typed.unit, asked).top > 0n && roundsTo(typed, value))
    return ["unsure", said("morePlaces")];
  const digits = typed.unit ? size(unitsOf(typed, typed.unit)) : 0n;
  // One whole digit says too little to be taken for a rounding.
  const isRounded = digits >= 10n || (digits > 0n && typed.bottom > 1n);
  const fitting = (/** @type {typeof equals} */ fits) =>
    expected.slips.find(([slip]) => fits(typed, evaluate(slip)));
  let slip = fitting(equals);
  const tabled = (expected.tabled ?? []).map(evaluate);
  if (!slip && tabled.some((entry) => equals(typed, entry) || isAsAsked(entry)))
    return ["right", said("tabled")];
  if (isRounded && roundsTo(typed, value)) {
    if (digits >= 10n && !slip) return ["right", said("rounded")];
    return ["unsure", said("morePlaces")];
  }
  if (!slip && digits >= 10n && tabled.some((entry) => roundsTo(typed, entry)))
    return ["right", said("tabled")];
  // The zeros that end a whole number may only hold their places.
  const zeros = 10n ** BigInt(/0*$/.exec(String(digits))?.[0].length ?? 0);
  const coarser = typed.unit && times(typed.unit, whole(zeros));
  if (typed.bottom === 1n && value.top % value.bottom && zeros > 1n)
    if (roundsTo({ ...typed, unit: coarser }, value)) return ["unsure", said("morePlaces")];
  slip ??= isRounded ? fitting(roundsTo) : undefined;
  if (slip) return ["wrong", said("slip", { advice: slip[1] })];
  return isClose(typed, value, tabled[0] ?? value, digits)
    ? ["unsure", said("close")]
    : ["wrong", said("wrong")];
}

/** If a percentage is asked for, its sign may be left out. @returns {Verdict} */
function markedText(/** @type {string} */ text, /** @type {Numeric} */ expected) {
  const typed = evaluate(text);
  if (!expected.percent) return marked(typed, expected);
  const inHundredths = marked(shifted(typed, whole(100n)), expected);
  if (text.includes("%")) return inHundredths;
  const asTyped = marked(typed, expected);
  const isUnscaled = asTyped[0] !== "right" && inHundredths[0] === "right";
  return isUnscaled ? ["unsure", said("asPercentage")] : asTyped;
}

/** Rounding on the way costs a few units in the last place, and reading a table may cost more. */
function isClose(
  /** @type {Answer} */ typed,
  /** @type {Answer} */ value,
  /** @type {Answer} */ tabled,
  /** @type {bigint} */ digits,
) {
  if (!typed.unit || digits < 100n) return false;
  if (typed.bottom === 1n && value.top % value.bottom === 0n) return false;
  const [given, exact, table] = [typed, value, tabled].map((n) => unitsOf(n, typed.unit ?? n));
  return size(given - exact) <= 3n + 2n * size(table - exact);
}

/** @returns {Verdict} */
function numberVerdict(/** @type {string} */ text, /** @type {Numeric} */ expected) {
  /** @type {[string, Verdict][]} */
  const found = [];
  let doubt;
  for (const reading of readings(text, WORDING.decimalMark)) {
    try {
      found.push([withDecimalMark(reading), markedText(reading, expected)]);
    } catch (error) {
      if (!(error instanceof Unclear)) throw error;
      doubt ??= error;
    }
  }
  if (!found.length) throw doubt;
  if (found.length === 1) return found[0][1];
  const right = found.find(([, [kind]]) => kind === "right");
  if (right) return ["right", said("readAs", { verdict: right[1][1], number: right[0] })];
  throw new Unclear("whichReading", { one: found[0][0], other: found[1][0] });
}

/** Of `P(A) = 1/3 ≈ 0.33`, each side is marked but a name at the start. @returns {Verdict} */
function equationVerdict(/** @type {string} */ text, /** @type {Numeric} */ expected) {
  const [name] = /^(?:\p{L}[\p{L}\d_]*(?:[([].*[)\]])?)?\s*[=＝≈]/u.exec(text) ?? [""];
  const sides = text.slice(name.length).split(/[=＝≈]/);
  const [first, ...others] = sides.map((side) => numberVerdict(side, expected));
  if (others.some(([kind]) => kind !== first[0])) throw new Unclear("sidesDiffer");
  return first;
}

const plain = (/** @type {string} */ text) =>
  text
    .normalize("NFKC")
    .trim()
    .replace(/^["“](.*)["”]$/, "$1");

/** Letter case matters only where it tells two apart. */
function among(/** @type {string} */ text, /** @type {string[]} */ words) {
  for (const typed of [plain(text), plain(text).replace(/[.。]$/, "")]) {
    const alike = words.filter(
      (candidate) => plain(candidate).toLowerCase() === typed.toLowerCase(),
    );
    const word =
      alike.length === 1 ? alike[0] : alike.find((candidate) => plain(candidate) === typed);
    if (word !== undefined) return word;
  }
}

/** States come in the variables' order, or each after its name, as in `G=1`. @returns {Verdict} */
function choiceVerdict(/** @type {string} */ text, /** @type {Choice} */ { variables, right }) {
  const names = variables.map(([name]) => name);
  const list = text.replaceAll(` ${WORDING.and} `, ",");
  const items = names.length > 1 ? list.split(/[,;、，](?![^[]*\])/) : [text];
  /** @type {(string | undefined)[]} */
  const states = names.map(() => undefined);
  items.forEach((item, place) => {
    const [, name = "", state = item] = /^([^=＝]*)[=＝](.*)$/.exec(item) ?? [];
    const named = name ? among(name, names) : undefined;
    const index = named === undefined ? place : names.indexOf(named);
    states[index] = among(named === undefined ? item : state, variables[index]?.[1] ?? []);
  });
  if (items.length !== names.length || states.includes(undefined)) {
    const forms = variables.map(([name, choices]) => {
      const first = choices.slice(0, 8).reduce((one, other) => said("either", { one, other }));
      const listing = first + (choices.length > 8 ? " …" : "");
      return names.length > 1 ? `${name}=${listing}` : listing;
    });
    throw new Unclear("unreadChoice", { choices: forms.join(", ") });
  }
  const isRight = right.some((answer) => answer.every((state, place) => state === states[place]));
  return isRight ? ["right", said("right")] : ["wrong", said("wrong")];
}

/** @returns {Verdict} */
function verdict(/** @type {string} */ text, /** @type {Numeric | Choice} */ expected) {
  try {
    if (text.length > LONGEST) throw new Unclear("tooLong");
    return "right" in expected ? choiceVerdict(text, expected) : equationVerdict(text, expected);
  } catch (error) {
    if (!(error instanceof Unclear)) throw error;
    return ["unsure", said(error.message, error.gaps)];
  }
}

for (const form of document.forms) {
  const [input, output] = [form.querySelector("input"), form.querySelector("output")];
  if (!input || !output) continue;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.trim();
    [output.className, output.value] = verdict(text, JSON.parse(form.dataset.expects ?? ""));
  });
  input.addEventListener("input", () => (output.value = ""));
}

// Paper has nothing to click, so it gets all the working.
/** @type {HTMLDetailsElement[]} */
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details")].filter((details) => !details.open);
  for (const details of closed) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of closed) details.open = false;
});
