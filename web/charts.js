// Bar charts. They are made of text and boxes, so that they keep their type size on any screen.

import { el, isolated, withAttributes } from "./dom.js";

/**
 * @typedef {object} Chart
 * @property {string} rowsTitle what the rows are
 * @property {string} axisTitle what the bars measure
 * @property {string[]} series one name for each bar of a row
 * @property {[label: string, values: number[]][]} rows
 * @property {(value: number) => string} format
 * @property {number} [leastStep] between two ticks of the axis
 */

/**
 * Round numbers that take in 0 and all the values.
 * @type {(values: number[], leastStep: number) => number[]}
 */
function ticks(values, leastStep) {
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const rough = Math.max((high - low) / 3, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const [first, last] = [Math.floor(low / step), Math.max(1, Math.ceil(high / step))];
  return Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step);
}

/** @type {(chart: Chart) => HTMLElement} */
export function barChart({ rowsTitle, axisTitle, series, rows, format, leastStep = 1 }) {
  const marks = ticks(
    rows.flatMap(([, values]) => values),
    leastStep,
  );
  const [low = 0, high = 1] = [marks[0], marks.at(-1)];
  /** @type {(element: HTMLElement, from: number, to?: number) => HTMLElement} */
  const placed = (element, from, to) => {
    element.style.left = `${(100 * (from - low)) / (high - low)}%`;
    if (to !== undefined) element.style.width = `${(100 * (to - from)) / (high - low)}%`;
    return element;
  };
  /** @type {(value: number, which: number) => HTMLElement} */
  const track = (value, which) => {
    const figure = el(
      value < 0 ? "span.figure.before" : "span.figure",
      el("span.unseen", `${series[which]}: `),
      format(value),
    );
    return el("div.track", placed(el(`span.bar.series-${which}`, figure), Math.min(0, value), Math.max(0, value)));
  };
  const row = (/** @type {[string, number[]]} */ [label, values]) =>
    el(
      "div.chart-row",
      el("span", isolated(label)),
      el("div.tracks", placed(el("span.zero"), 0), ...values.map(track)),
    );
  const axis = withAttributes(el("div.axis", ...marks.map((mark) => placed(el("span", format(mark)), mark))), {
    "aria-hidden": true,
  });
  return el(
    low < 0 ? "figure.chart.diverging" : "figure.chart",
    el(
      "figcaption.legend",
      ...series.map((name, which) => el("span", el(`span.swatch.series-${which}`), isolated(name))),
    ),
    el("div.chart-row.faint", el("span", rowsTitle)),
    ...rows.map(row),
    el("div.chart-row.faint", el("span"), el("div.tracks", axis, el("div.axis-title", axisTitle))),
  );
}
