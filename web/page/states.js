// The state diagrams of a model's small chains.
import dagre from "@dagrejs/dagre";
import { byId, element } from "./dom.js";
import { HEIGHT, framed, widthOf } from "./network.js";

/** @typedef {{title: string, states: string[], arrows: [number, number, string][]}} Diagram */
/** @typedef {{x: number, y: number}} Point */

// The room above a state for a move to itself, with its probability.
const LOOP = 36;
let drawn = "";

/** @param {Diagram[]} diagrams */
export function drawDiagrams(diagrams) {
  if (drawn === (drawn = JSON.stringify(diagrams))) return;
  byId("chains").hidden = !diagrams.length;
  byId("diagrams").replaceChildren(...diagrams.map(figure));
}

/** @param {Diagram} diagram */
function figure({ title, states, arrows }) {
  const layout = { rankdir: "LR", ranksep: 44, nodesep: 8, edgesep: 8, marginx: 4, marginy: 4 };
  const graph = new dagre.graphlib.Graph({ multigraph: true }).setGraph(layout);
  const widths = states.map((name) => Math.max(widthOf(name) + 16, HEIGHT));
  widths.forEach((width, place) => {
    const loop = arrows.find(([from, to]) => from === place && to === place);
    graph.setNode(`${place}`, {
      width: Math.max(width, widthOf(loop?.[2] ?? "")),
      height: HEIGHT + (loop ? 2 * LOOP : 0),
    });
  });
  for (const [from, to, chance] of arrows)
    if (from !== to)
      graph.setEdge(edgeOf(from, to), { width: widthOf(chance), height: 28, labelpos: "c" });
  dagre.layout(graph);

  /** Where a line from a state towards a point leaves it. @param {number} place @param {Point} to */
  const rim = (place, to) => {
    const { x, y } = graph.node(`${place}`);
    const reach = Math.hypot((to.x - x) / (widths[place] / 2 + 1), (to.y - y) / (HEIGHT / 2 + 1));
    return { x: x + (to.x - x) / reach, y: y + (to.y - y) / reach };
  };
  const moves = arrows.flatMap(([from, to, chance]) => {
    if (from === to) {
      const { x, y } = graph.node(`${from}`);
      const top = y - HEIGHT / 2;
      return move(`M${x - 7} ${top + 1}c-12 -27 26 -27 14 0`, { x, y: top - 20 }, chance);
    }
    const edge = graph.edge(edgeOf(from, to));
    const inner = edge.points.slice(1, -1);
    if (from > to) inner.reverse();
    const path = curve([rim(from, inner[0]), ...inner, rim(to, inner.at(-1))]);
    return move(path, { x: edge.x, y: edge.y }, chance);
  });
  const boxes = states.flatMap((name, place) => {
    const [{ x, y }, width] = [graph.node(`${place}`), widths[place]];
    const frame = { x: x - width / 2, y: y - HEIGHT / 2, width, height: HEIGHT, rx: HEIGHT / 2 };
    return [element("svg:rect", frame), element("svg:text", { x, y: y + 5, class: "state" }, name)];
  });
  const caption = element("figcaption", {}, title);
  return element("figure", {}, framed(graph, [...moves, ...boxes]), caption);
}

/** Every edge runs from left to right, so that the states stay in their order. */
const edgeOf = (/** @type {number} */ from, /** @type {number} */ to) => ({
  v: `${Math.min(from, to)}`,
  w: `${Math.max(from, to)}`,
  name: `from ${from}`,
});

/** An arrow, with its probability above a point. @param {string} d @param {Point} at @param {string} chance */
const move = (d, { x, y }, chance) => [
  element("svg:path", { d, class: "edge" }),
  element("svg:text", { x, y: y - 4, class: "chance" }, chance),
];

/** A smooth path through some points, which is level at the inner ones. @param {Point[]} points */
function curve(points) {
  const pieces = points.slice(1).map(({ x, y }, place) => {
    const before = points[place];
    const middle = (before.x + x) / 2;
    if (place === 0) return `Q${middle} ${y} ${x} ${y}`;
    if (place === points.length - 2) return `Q${middle} ${before.y} ${x} ${y}`;
    return `C${middle} ${before.y} ${middle} ${y} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${pieces.join("")}`;
}
