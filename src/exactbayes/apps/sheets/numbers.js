// Reads a number, or arithmetic, as a student writes it. All of it is in whole numbers.

/** @typedef {{top: bigint, bottom: bigint}} Ratio Its bottom is above 0. */
/** @typedef {Ratio & {unit?: Ratio}} Typed What may have been rounded has its last place's `unit`. */

/** Its message names a template of marker.py, which asks the reader to say it another way. */
export class Unclear extends Error {
  /** @param {string} name @param {Record<string, string>} gaps */
  constructor(name, gaps = {}) {
    super(name);
    this.gaps = gaps;
  }
}

const MOST_BITS = 100_000n;
const TOKEN = /(?<![/^])\d+ \d+\/\d+(?![\d.])|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[a-z]+|\S/g;

/** @returns {Ratio} */
export const whole = (/** @type {bigint} */ top) => ({ top, bottom: 1n });

/** @returns {Ratio} */
export const times = (/** @type {Ratio} */ a, /** @type {Ratio} */ b) => ({
  top: a.top * b.top,
  bottom: a.bottom * b.bottom,
});

/** @returns {Ratio} */
export function over(/** @type {Ratio} */ a, /** @type {Ratio} */ b) {
  if (!b.top) throw new Unclear("byZero");
  const sign = b.top < 0n ? -1n : 1n;
  return times(a, { top: sign * b.bottom, bottom: sign * b.top });
}

/** @returns {Ratio} */
export const minus = (/** @type {Ratio} */ a, /** @type {Ratio} */ b) => ({
  top: a.top * b.bottom - b.top * a.bottom,
  bottom: a.bottom * b.bottom,
});

/** @returns {Typed} */
const negated = (/** @type {Typed} */ a) => ({ ...a, top: -a.top });

function counting(/** @type {Ratio} */ a, /** @type {bigint} */ most) {
  if (a.top % a.bottom) throw new Unclear("notWorkedOut");
  if (a.top > most * a.bottom || -a.top > most * a.bottom) throw new Unclear("tooLarge");
  return a.top / a.bottom;
}

/** @returns {Ratio} */
function power(/** @type {Ratio} */ base, /** @type {Ratio} */ exponent) {
  const bits = BigInt(base.top.toString(2).length + base.bottom.toString(2).length);
  const n = counting(exponent, MOST_BITS / bits);
  const size = n < 0n ? -n : n;
  const raised = { top: base.top ** size, bottom: base.bottom ** size };
  return n < 0n ? over(whole(1n), raised) : raised;
}

function factorial(/** @type {Ratio} */ a) {
  let [product, n] = [1n, counting(a, 3000n)];
  if (n < 0n) throw new Unclear("unreadNumber");
  while (n) product *= n--;
  return whole(product);
}

const choose = (/** @type {Ratio} */ n, /** @type {Ratio} */ k) =>
  over(factorial(n), times(factorial(k), factorial(minus(n, k))));

/** A decimal times a power of ten is still that decimal. @returns {Typed} */
export const shifted = (/** @type {Typed} */ a, /** @type {Ratio} */ by) => ({
  ...times(a, by),
  unit: a.unit && times(a.unit, by),
});

/** @returns {Typed} */
function numeral(/** @type {string} */ text) {
  const [, units, above, below] = /^(\d+) (\d+)\/(\d+)$/.exec(text) ?? [];
  if (units) {
    if (BigInt(above) >= BigInt(below) || above.length === 3)
      throw new Unclear("mixed", { number: text });
    return { top: BigInt(units) * BigInt(below) + BigInt(above), bottom: BigInt(below) };
  }
  const [digits, tens] = text.split("e");
  const [before, places = ""] = digits.split(".");
  const unit = { top: 1n, bottom: 10n ** BigInt(places.length) };
  const value = { ...times(whole(BigInt(before + places)), unit), unit };
  if (tens) return shifted(value, power(whole(10n), whole(BigInt(tens))));
  return places ? value : whole(value.top);
}

/** Of text with decimal points and no grouping of digits. @returns {Typed} */
export function evaluate(/** @type {string} */ text) {
  const tokens = [...(text.match(TOKEN) ?? [])];
  // A recurring decimal, a product below a bar, and a mixed number with a hyphen.
  if (/\.\d*\(\d+\)|\/\d+x\d+(?![\d/])|^([2-9]|\d\d+)-\d+\/\d+$/.test(text))
    throw new Unclear("twoWays");
  if (/^-?\d+$/.test(text)) return { ...whole(BigInt(text)), unit: whole(1n) };
  // A number may follow a factorial with no sign, as in 2!3!.
  let isFactorial = false;
  const isNumeral = () => /^\d/.test(tokens[0] ?? "");
  /** @param {string[]} wanted */
  const take = (...wanted) => wanted.includes(tokens[0]) && tokens.shift();
  /** @param {string} wanted */
  function expect(wanted) {
    if (!take(wanted)) throw new Unclear("unreadNumber");
  }

  /** @returns {Typed} */
  function sum() {
    let value = product();
    for (let sign; (sign = take("+", "-"));) {
      const other = product();
      const units = [value.unit, other.unit].filter((place) => place !== undefined);
      const [unit] = units.sort((a, b) => (minus(a, b).top > 0n ? -1 : 1));
      value = { ...minus(value, sign === "-" ? other : negated(other)), unit };
    }
    return value;
  }

  /** @returns {Typed} */
  function product() {
    let value = signed();
    for (let last = ""; ;) {
      const isJoined = ["(", "c", "choose"].includes(tokens[0]) || (isFactorial && isNumeral());
      const sign = take("*", "x", "/") || (isJoined && "(");
      if (!sign) return value;
      if (last === "/" && (sign === "/" || sign === "(")) throw new Unclear("divided");
      const isShift = sign !== "/" && tokens[0] === "10" && tokens[1] === "^";
      value = (isShift ? shifted : sign === "/" ? over : times)(value, signed());
      last = sign;
    }
  }

  /** @returns {Typed} */
  function signed() {
    const sign = take("-", "+");
    if (sign) return sign === "-" ? negated(signed()) : signed();
    let value = atom();
    if (tokens[0] === "c" && tokens[1] !== "(" && take("c")) value = choose(value, atom());
    if ((isFactorial = Boolean(take("!")))) value = factorial(value);
    if (take("%")) value = shifted({ unit: whole(1n), ...value }, { top: 1n, bottom: 100n });
    return take("^") ? power(value, signed()) : value;
  }

  /** @returns {Typed} */
  function atom() {
    const token = tokens.shift() ?? "";
    if (/^\.?\d/.test(token)) return numeral(token);
    if (/^(sqrt|exp|e|ln|log|pi|phi|√|π|φ)$/.test(token)) throw new Unclear("notWorkedOut");
    const isChoice = token === "c" || token === "choose";
    if (isChoice) expect("(");
    else if (token !== "(") throw new Unclear("unreadNumber");
    let value = sum();
    if (isChoice) {
      expect(";");
      value = choose(value, sum());
    }
    expect(")");
    return value;
  }

  const value = sum();
  if (tokens.length) throw new Unclear("unreadNumber");
  return value;
}

/**
 * What the text could mean, in the form that `evaluate` takes. The language's decimal mark is one.
 * The other of the point and the comma may be one too, or may group thousands.
 * @param {string} typed
 * @param {string} decimalMark
 */
export function readings(typed, decimalMark) {
  const text = typed
    // Normalising would run these into the digits before them.
    .replace(/[⁻⁰¹²³⁴-⁹]+/g, "^($&)")
    .replace(/[¼-¾⅐-⅞]/g, " $&")
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[−–]/g, "-")
    .replace(/[⁄÷]/g, "/")
    .replace(/\*\*/g, "^")
    .replace(/[×·⋅]/g, "*")
    .replace(/[[{]/g, "(")
    .replace(/[\]}]/g, ")")
    .replace(/((?:c|choose)\s*\([^(),]*),/g, "$1;")
    .replace(/\s*\/\s*/g, "/")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/\.$/, "");
  /** @param {string} mark What may stand between thousands, as a space may. @param {string} point */
  const read = (mark, point) =>
    text
      .replace(
        new RegExp(`(?<![\\d.,])[1-9]\\d{0,2}(?:[${mark}']\\d{3}| \\d{3}(?!/))+(?!\\d)`, "g"),
        (grouped) => grouped.replace(/\D/g, ""),
      )
      .replaceAll(point, ".");
  const other = decimalMark === "." ? "," : ".";
  const found = [read(other, decimalMark)];
  if (text.includes(other)) found.push(read(decimalMark, other));
  return [...new Set(found)];
}
