// Marks what a reader types. Every comparison is in whole numbers.

/** @typedef {{top: bigint, bottom: bigint, unit?: bigint}} Ratio A decimal's last place is 1/unit. */
/** @typedef {{words: string[]} | {value: string, slips: [string, string][]}} Expected */

/** @returns {Ratio | null} */
function decimal(/** @type {string} */ text) {
  const [, minus, whole, places = "", tens = "0", percent] =
    /^(-?)(\d*)(?:[.,](\d+))?(?:e-(\d{1,3}))?(%?)$/i.exec(text) ?? [];
  if (!(whole || places)) return null;
  const bottom = 10n ** BigInt(places.length + Number(tens) + (percent ? 2 : 0));
  const top = BigInt(minus + whole + places);
  return bottom > 1n ? { top, bottom, unit: bottom } : { top, bottom };
}

/** @returns {Ratio | null} */
function ratio(/** @type {string} */ text) {
  const [above, below, ...rest] = text.replace(/\s/g, "").replace("−", "-").split("/").map(decimal);
  if (below === undefined) return above;
  if (!above || !below || below.top <= 0n || rest.length) return null;
  return { top: above.top * below.bottom, bottom: above.bottom * below.top };
}

function equals(/** @type {Ratio} */ typed, /** @type {Ratio} */ value) {
  return typed.top * value.bottom === value.top * typed.bottom;
}

// Halves go up.
function roundsTo(/** @type {Ratio} */ typed, /** @type {Ratio} */ value) {
  if (!typed.unit || !typed.top) return false;
  const sign = value.top < 0n ? -1n : 1n;
  return typed.top === (sign * ((2n * sign * value.top * typed.unit) / value.bottom + 1n)) / 2n;
}

/** @returns {[string, string]} A class for the verdict, and its words. */
function verdict(/** @type {string} */ text, /** @type {Expected} */ expected) {
  if ("words" in expected) {
    const isRight = expected.words.some((word) => word.toLowerCase() === text.toLowerCase());
    return isRight ? ["right", "Right."] : ["wrong", "Not right."];
  }
  const [typed, value] = [ratio(text), ratio(expected.value)];
  if (!typed || !value) return ["unsure", "Type a fraction, a decimal or a percentage."];
  if (equals(typed, value)) return ["right", "Right."];
  const fitting = (/** @type {typeof equals} */ fits) =>
    expected.slips.find(([slip]) => fits(typed, ratio(slip) ?? value));
  let slip = fitting(equals);
  if (roundsTo(typed, value)) {
    const isShort = -10n < typed.top && typed.top < 10n;
    if (!isShort && !slip) return ["right", "Right, to the places that you gave."];
    return ["unsure", "Give more places, or a fraction."];
  }
  slip ??= fitting(roundsTo);
  if (slip) return ["wrong", `Not right. That is ${slip[1]}.`];
  // Printed tables, and rounding on the way, cost a few units in the last place.
  const steps = typed.unit && typed.top * typed.top >= 10_000n ? [-3n, -2n, -1n, 1n, 2n, 3n] : [];
  const isClose = steps.some((step) => roundsTo({ ...typed, top: typed.top + step }, value));
  return isClose ? ["unsure", "Very close: only the last place differs."] : ["wrong", "Not right."];
}

for (const form of document.forms) {
  const [input, output] = [form.querySelector("input"), form.querySelector("output")];
  if (!input || !output) continue;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value.normalize("NFKC").replace("⁄", "/").trim().replace(/\.$/, "");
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
