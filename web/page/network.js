// The network's picture, with a bar for each state. Choosing a variable shows its table.
import dagre from "@dagrejs/dagre";
import { byId, element } from "./dom.js";

/** A state, its bar's length from 0 to 1, and its probability as text. @typedef {[string, number, string]} Bar */
/** @typedef {{name: string, label: string, role: string, bars: Bar[], mark?: string, word?: string}} Box */
/** @typedef {{size: number, nodes: Box[], edges: [number, number, string][], caption: string, isSlow: boolean}} Network */
/** @typedef {{x: number, y: number}} Point */

export const HEIGHT = 30;
const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
ruler.font = "14px system-ui, sans-serif";
// A box's measures in pixels. Its bars' text is smaller than its name.
const [PAD, HEADING, ROW, TRACK, NUMBER, SMALL] = [7, 23, 15, 50, 40, 12 / 14];
const [WIDEST_NAME, WIDEST_STATE] = [170, 100];
let drawn = "";
/** @type {SVGGElement[]} */
let groups = [];

/** @param {string} text */
export const widthOf = (text) => ruler.measureText(text).width;

/** A picture as large as a laid-out graph. @param {any} graph @param {Element[]} parts */
export function framed(graph, parts) {
  const { width, height } = graph.graph();
  // A wide picture shrinks by a third at most, and then scrolls.
  const frame = {
    viewBox: `0 0 ${width} ${height}`,
    width,
    style: `min-width: ${(width * 2) / 3}px`,
  };
  return element("svg:svg", frame, ...parts);
}

/** @param {string} text @param {number} room */
function fitted(text, room) {
  const characters = [...text].slice(0, room);
  if (widthOf(text) <= room) return text;
  while (widthOf(`${characters.join("")}…`) > room) characters.pop();
  return `${characters.join("")}…`;
}

/** @param {Box} box */
function measures({ label, bars, word }) {
  const name =
    Math.min(widthOf(label), WIDEST_NAME) * 1.12 + (word ? widthOf(word) * SMALL + PAD : 0);
  /** @param {0 | 2} column */
  const widest = (column) => Math.max(0, ...bars.map((bar) => widthOf(bar[column])));
  const states = Math.min(widest(0), WIDEST_STATE) * SMALL;
  const numbers = Math.max(widest(2) * SMALL, NUMBER);
  const least = bars.length ? states + TRACK + numbers + PAD * 2 : HEIGHT;
  const height = bars.length ? HEADING + ROW * bars.length + PAD : HEIGHT;
  return { width: Math.ceil(Math.max(name, least)) + PAD * 2, height, states, numbers };
}

/** @param {Box} box */
function contents(box) {
  const { label, bars, word } = box;
  const { width, height, states, numbers } = measures(box);
  const [left, right] = [states + PAD * 2, width - numbers - PAD * 2];
  /** @param {string} kind @param {number} x @param {number} y @param {string} words */
  const text = (kind, x, y, words) => element("svg:text", { class: kind, x, y }, words);
  const rows = bars.map(([state, share, number], place) => {
    const y = HEADING + ROW * place;
    const track = { x: left, y: y + 3, width: right - left, height: ROW - 5 };
    return element(
      "svg:g",
      { class: "row" },
      element("svg:title", {}, `${state} ${number}`),
      text("outcome", PAD, y + 12, fitted(state, WIDEST_STATE)),
      element("svg:rect", { ...track, class: "track" }),
      element("svg:rect", { ...track, class: "bar", width: track.width * share }),
      text("probability", width - PAD, y + 12, number),
    );
  });
  const baseline = bars.length ? 17 : 20;
  const name = fitted(label, WIDEST_NAME);
  return [
    element("svg:rect", { class: "frame", width, height, rx: 6 }),
    ...(name === label ? [] : [element("svg:title", {}, label)]),
    bars.length || word
      ? text("name", PAD, baseline, name)
      : text("name alone", width / 2, baseline, name),
    ...(word ? [text("mark", width - PAD, baseline, word)] : []),
    ...rows,
  ];
}

/** @param {Network} network @param {string} chosen @param {(name: string) => void} onChoose */
export function drawNetwork({ size, nodes, edges, caption, isSlow }, chosen, onChoose) {
  byId("picture").hidden = !size;
  byId("caption").textContent = byId("caption").title = caption;
  byId("scenario").hidden = !caption;
  byId("wait").hidden = !isSlow;
  const sizes = nodes.map(measures).map(({ width, height }) => ({ width, height }));
  // If only the bars have changed, the boxes keep their places and the focus.
  if (drawn !== (drawn = JSON.stringify([sizes, edges]))) layOut(sizes, edges);
  nodes.forEach((box, place) => {
    const { name, label, role, bars, mark = "", word = "" } = box;
    const group = groups[place];
    group.setAttribute("class", `node ${role} ${mark}`);
    const numbers = bars.map(([state, , number]) => `${state} ${number}`);
    group.ariaLabel = [label, word, ...numbers].filter(Boolean).join("; ");
    group.ariaPressed = String(name === chosen);
    group.replaceChildren(...contents(box));
    group.onclick = () => onChoose(name);
    group.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      onChoose(name);
    };
  });
}

/** @param {{width: number, height: number}[]} sizes @param {Network["edges"]} edges */
function layOut(sizes, edges) {
  if (!sizes.length) return byId("network").replaceChildren();
  const graph = new dagre.graphlib.Graph().setGraph({
    ranksep: 34,
    nodesep: 14,
    marginx: 4,
    marginy: 4,
  });
  sizes.forEach((size, place) => graph.setNode(`${place}`, { ...size }));
  // The members of a draw stand side by side, since none is a cause of another.
  for (const [from, to, kind] of edges) if (kind !== "draw") graph.setEdge(`${from}`, `${to}`, {});
  dagre.layout(graph);
  /** @type {Point[]} */
  const centres = sizes.map((_, place) => graph.node(`${place}`));
  const isMirrored = runsBackwards(centres);
  const across = (/** @type {number} */ x) => (isMirrored ? graph.graph().width - x : x);

  const arrows = edges.map(([from, to, kind]) => {
    /** @type {Point[]} */
    const route =
      kind === "draw" ? [centres[from], centres[to]] : graph.edge(`${from}`, `${to}`).points;
    const points = route.map(({ x, y }) => `${across(x)} ${y}`);
    const d = `M${points[0]}${points.length === 3 ? "Q" : "L"}${points.slice(1).join(" ")}`;
    return element("svg:path", { d, class: `edge ${kind}` });
  });
  groups = sizes.map(({ width, height }, place) => {
    const { x, y } = centres[place];
    const transform = `translate(${across(x) - width / 2} ${y - height / 2})`;
    return element("svg:g", { transform, tabindex: 0, role: "button" });
  });
  const tip = element(
    "svg:marker",
    {
      id: "tip",
      viewBox: "0 0 10 10",
      refX: 10,
      refY: 5,
      markerWidth: 6,
      markerHeight: 6,
      orient: "auto",
    },
    element("svg:path", { d: "M0 0L10 5L0 10z" }),
  );
  byId("network").replaceChildren(framed(graph, [tip, ...arrows, ...groups]));
  // The corner of a wide picture may be empty.
  const { scrollWidth, clientWidth } = byId("network");
  const first = centres.reduce((one, other) => (other.y < one.y ? other : one));
  byId("network").scrollLeft =
    (across(first.x) / graph.graph().width) * scrollWidth - clientWidth / 2;
}

/** Whether most boxes that share a row are in the opposite order to the model's. @param {Point[]} centres */
function runsBackwards(centres) {
  const turns = centres.flatMap(({ x, y }, place) =>
    centres.slice(place + 1).map((later) => (later.y === y ? Math.sign(later.x - x) : 0)),
  );
  return turns.reduce((sum, turn) => sum + turn, 0) < 0;
}
