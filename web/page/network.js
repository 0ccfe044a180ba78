// The network's picture. Choosing a variable shows its table.
import dagre from "@dagrejs/dagre";
import { byId, element } from "./dom.js";

/** @typedef {{size: number, nodes: {name: string, role: string}[], edges: [number, number, string][]}} Network */

export const HEIGHT = 30;
const ruler = /** @type {CanvasRenderingContext2D} */ (element("canvas").getContext("2d"));
ruler.font = "14px system-ui, sans-serif";
let drawn = "";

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

/** @param {Network} network @param {(place: number) => void} onChoose */
export function drawNetwork({ size, nodes, edges }, onChoose) {
  if (drawn === (drawn = JSON.stringify([size, nodes, edges]))) return;
  byId("picture").hidden = !size;
  if (!nodes.length)
    return byId("network").replaceChildren(`${size} variables are too many to draw.`);
  const graph = new dagre.graphlib.Graph().setGraph({
    ranksep: 34,
    nodesep: 14,
    marginx: 4,
    marginy: 4,
  });
  const labels = nodes.map(({ name }) =>
    name.length > 24 ? `${[...name].slice(0, 23).join("")}…` : name,
  );
  labels.forEach((label, place) =>
    graph.setNode(`${place}`, {
      width: Math.max(widthOf(label) + 22, 44),
      height: HEIGHT,
    }),
  );
  for (const [from, to] of edges) graph.setEdge(`${from}`, `${to}`, {});
  dagre.layout(graph);

  const arrows = edges.map(([from, to, kind]) => {
    /** @type {string[]} */
    const points = graph
      .edge(`${from}`, `${to}`)
      .points.map((/** @type {DOMPoint} */ p) => `${p.x} ${p.y}`);
    const d = `M${points[0]}${points.length === 3 ? "Q" : "L"}${points.slice(1).join(" ")}`;
    return element("svg:path", { d, class: `edge ${kind}` });
  });
  const boxes = nodes.map(({ name, role }, place) => {
    const { x, y, width } = graph.node(`${place}`);
    const box = element(
      "svg:g",
      { class: `node ${role}`, tabindex: 0, role: "button", "aria-label": `The table of ${name}` },
      element("svg:rect", {
        x: x - width / 2,
        y: y - HEIGHT / 2,
        width,
        height: HEIGHT,
        rx: HEIGHT / 2,
      }),
      element("svg:text", { x, y: y + 5 }, labels[place]),
    );
    box.onclick = () => onChoose(place);
    box.onkeydown = (/** @type {KeyboardEvent} */ { key }) =>
      void (key === "Enter" && onChoose(place));
    return box;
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
  byId("network").replaceChildren(framed(graph, [tip, ...arrows, ...boxes]));
}
