// Line plots of one share against another.

import { el, isolated } from "./dom.js";

/**
 * @typedef {object} Plot
 * @property {[x: string, y: string]} axes
 * @property {{name: string, style: number, points: [x: number, y: number][]}[]} lines
 * @property {boolean} [hasDiagonal] whether to show where both are equal
 */

const [SIDE, LEFT, TOP, RIGHT, BOTTOM] = [240, 48, 10, 14, 42];
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const COLOURS = ["--accent", "--second", "--for", "--against", "--text"];
/** Lines differ in their dashes too, for those who cannot tell the colours apart. */
const DASHES = ["none", "7 3", "2 3", "9 3 2 3"];

/** @type {(tag: string, attributes: Record<string, string | number>, ...children: (Node | string)[]) => SVGElement} */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @type {(point: [number, number]) => [number, number]} */
const onPage = ([x, y]) => [LEFT + SIDE * x, TOP + SIDE * (1 - y)];

/** @type {(style: number) => {style: string, "stroke-dasharray": string}} */
const stroke = (style) => ({
  style: `color: var(${COLOURS[style % COLOURS.length]})`,
  "stroke-dasharray": DASHES[style % DASHES.length] ?? "none",
});

/** @type {(points: [number, number][], kind: string) => SVGElement} */
const polyline = (points, kind) => shape("polyline", { class: kind, points: points.map(onPage).join(" ") });

/** @type {(plot: Plot) => HTMLElement} */
export function linePlot({ axes: [xTitle, yTitle], lines, hasDiagonal = false }) {
  const grid = TICKS.flatMap((tick) => {
    const [x, y] = onPage([tick, tick]);
    return [
      shape("path", { class: "grid-line", d: `M${x} ${TOP}v${SIDE}M${LEFT} ${y}h${SIDE}` }),
      shape("text", { x, y: TOP + SIDE + 17, "text-anchor": "middle" }, String(tick)),
      shape("text", { x: LEFT - 7, y: y + 4, "text-anchor": "end" }, String(tick)),
    ];
  });
  const drawn = lines.map(({ name, style, points }) => {
    /** @type {(point: [number, number]) => SVGElement} */
    const dot = (point) => {
      const [cx, cy] = onPage(point);
      return shape(
        "circle",
        { cx, cy, r: 2.5 },
        shape("title", {}, `${name}: ${xTitle} ${point[0].toFixed(3)}, ${yTitle} ${point[1].toFixed(3)}`),
      );
    };
    return shape("g", { class: "series", ...stroke(style) }, polyline(points, "curve"), ...points.map(dot));
  });
  const picture = shape(
    "svg",
    {
      viewBox: `0 0 ${LEFT + SIDE + RIGHT} ${TOP + SIDE + BOTTOM}`,
      role: "img",
      "aria-label": `${yTitle} by ${xTitle}`,
    },
    ...grid,
    hasDiagonal ? shape("path", { class: "diagonal", d: `M${LEFT} ${TOP + SIDE}l${SIDE} ${-SIDE}` }) : "",
    shape("text", { x: LEFT + SIDE / 2, y: TOP + SIDE + 36, "text-anchor": "middle" }, xTitle),
    shape("text", { transform: `translate(11 ${TOP + SIDE / 2}) rotate(-90)`, "text-anchor": "middle" }, yTitle),
    ...drawn,
  );
  const keys = lines.map(({ name, style }) =>
    el(
      "span",
      shape(
        "svg",
        { width: 28, height: 10, "aria-hidden": "true", ...stroke(style) },
        shape("path", { class: "curve", d: "M0 5h24" }),
      ),
      isolated(name),
    ),
  );
  return el("figure.plot", picture, el("figcaption.legend", ...keys));
}
