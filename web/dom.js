// What the pages share. Data reaches the document only as text nodes.

/** @typedef {Node | string} Child */
/** @typedef {[weight: number, sourceProperty: string, source: string, targetProperty: string, target: string, signals: string]} EvidenceRow */
/** @typedef {[verdict: string, sums: [start: number, logOdds: number, rivals: number, twins: number], rows: EvidenceRow[]]} Evidence */

/**
 * @param {string} name a tag, then its classes behind full stops
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function el(name, ...children) {
  const [tag = "div", ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/**
 * @param {string} id
 * @returns {unknown} the JSON in the element with this id, or null
 */
export function embedded(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "null");
}

/** @type {(count: number) => string} */
export const grouped = (count) => count.toLocaleString("en");

/** @type {(share: number) => string} */
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** @type {(iri: string | null) => string} */
export const lastPart = (iri) => iri?.split(/[/#]/).findLast(Boolean) ?? "(no class)";

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const section = (title, ...children) => el("section", el("h2", title), ...children);

/**
 * @param {string[]} headings a leading # aligns that column as numbers
 * @param {Child[][]} rows
 * @returns {HTMLElement}
 */
export function table(headings, rows) {
  /** @type {(tag: string, cells: Child[]) => HTMLElement} */
  const row = (tag, cells) =>
    el("tr", ...cells.map((cell, at) => el(headings[at]?.startsWith("#") ? `${tag}.number` : tag, cell)));
  const titles = headings.map((heading) => heading.replace("#", ""));
  return el("table", row("th", titles), ...rows.map((cells) => row("td", cells)));
}

/**
 * @param {string[]} labels one for each group of bars
 * @param {number[][]} series
 * @param {(value: number) => string} format
 * @returns {SVGElement}
 */
export function barChart(labels, series, format) {
  /** @type {(tag: string, attributes: Record<string, string | number>, ...children: Child[]) => SVGElement} */
  const shape = (tag, attributes, ...children) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    element.append(...children);
    return element;
  };
  const [width, floor] = [500, 140];
  const step = width / labels.length;
  const barWidth = (step * 0.8) / series.length;
  const tallest = Math.max(1e-9, ...series.flat());
  const chart = shape("svg", { viewBox: `0 0 ${width} ${floor + 20}`, role: "img" });
  labels.forEach((label, at) => {
    chart.append(shape("text", { x: (at + 0.5) * step, y: floor + 15 }, label));
    series.forEach((values, which) => {
      const value = values[at] ?? 0;
      const height = value > 0 ? Math.max(1, (value / tallest) * (floor - 18)) : 0;
      const x = (at + 0.1) * step + which * barWidth;
      const bar = { x, y: floor - height, width: barWidth, height, class: `series-${which}` };
      chart.append(shape("rect", bar, shape("title", {}, format(value))));
      if (series.length === 1 && value > 0) {
        chart.append(shape("text", { x: x + barWidth / 2, y: floor - height - 4 }, format(value)));
      }
    });
  });
  return chart;
}

/**
 * @param {Evidence} evidence
 * @param {boolean} isOfClusters
 * @returns {HTMLElement}
 */
export function evidenceTable([, [start, logOdds, rivals, twins], rows], isOfClusters = false) {
  /** @type {(value: number) => HTMLElement} */
  const weight = (value) =>
    el(value < 0 ? "td.number.against" : "td.number.for", `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`);
  /** @type {(value: number, text: string, name?: string) => HTMLElement} */
  const note = (value, text, name = "tr.faint") => {
    const cell = el("td", text);
    cell.setAttribute("colspan", "3");
    return el(name, weight(value), cell);
  };
  const shown = rows.map(([value, sourceProperty, source, targetProperty, target, level]) =>
    source || target
      ? el(
          "tr",
          weight(value),
          el("td", el("small", sourceProperty), source),
          el("td", el("small", targetProperty), target),
          el("td", el("small", level)),
        )
      : note(value, level),
  );
  return el(
    "table",
    note(start, "any pair of these classes"),
    ...shown,
    note(logOdds, "log-odds from the evidence", "tr.sum"),
    note(rivals, isOfClusters ? "from the other members of their clusters" : "taken by rivals"),
    note(twins, "for the chance of a twin"),
  );
}
