// What all the pages share. Data reaches the document only as text nodes.

/** @typedef {Node | string} Child */
/** @typedef {{checked: number, right: number, interval: [number, number]}} Audit */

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

/** @type {(element: HTMLElement, attributes: Record<string, string | number | boolean>) => HTMLElement} */
export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Text from the data, which runs in its own direction.
 * @type {(...children: Child[]) => HTMLElement}
 */
export const isolated = (...children) =>
  el("bdi", ...children.map((child) => (typeof child === "string" ? withoutOverrides(child) : child)));

/**
 * Without the characters that turn the text after them round.
 * @type {(text: string) => string}
 */
export const withoutOverrides = (text) => text.replace(/[\u202a-\u202e]/g, "");

/** @type {(figure: string, meaning: string) => HTMLElement} */
export const fact = (figure, meaning) => el("div", el("strong", figure), el("span.faint", meaning));

/**
 * The second click of a double click does nothing. By then the button may be about something else.
 * @type {(name: string, act: () => void, ...children: Child[]) => HTMLElement}
 */
export function button(name, act, ...children) {
  const element = el(name, ...children);
  element.addEventListener("click", (event) => event.detail <= 1 && act());
  return element;
}

/**
 * @param {string} label
 * @param {[value: string, title: string][]} choices
 * @param {() => void} onChange
 * @returns {{field: HTMLElement, input: HTMLSelectElement}}
 */
export function choice(label, choices, onChange) {
  const input = document.createElement("select");
  input.append(...choices.map(([value, title]) => new Option(title, value)));
  input.addEventListener("change", onChange);
  return { field: el("label.field", el("span", label), input), input };
}

/** @type {(label: string, onInput: () => void) => {field: HTMLElement, input: HTMLInputElement}} */
export function searchBox(label, onInput) {
  const input = Object.assign(document.createElement("input"), { type: "search", dir: "auto" });
  input.addEventListener("input", onInput);
  return { field: el("label.field.wide", el("span", label), input), input };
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

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * It never rounds to certainty.
 * @type {(share: number) => string}
 */
export function percent(share) {
  if (share > 0.999 && share < 1) return "over 99.9%";
  if (share < 0.001 && share > 0) return "under 0.1%";
  return `${(share * 100).toFixed(share > 0.99 || share < 0.01 ? 1 : 0).replace(/\.0$/, "")}%`;
}

/** @type {(value: number, digits?: number) => string} */
export const signed = (value, digits = 1) =>
  value === 0 ? "0" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;

/** @type {(audit: Audit) => string} */
export const auditInWords = ({ checked, right, interval: [low, high] }) =>
  `${right} of ${checked} were right in a random audit. The true share lies between ${percent(low)} and ${percent(high)}, 19 times in 20.`;

/** @type {(title: Child, ...children: Child[]) => HTMLElement} */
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
  const titles = headings.map((heading) => heading.replace(/^#/, ""));
  return el("table", el("thead", row("th", titles)), el("tbody", ...rows.map((cells) => row("td", cells))));
}

/**
 * A table whose later rows are one click away.
 * @type {(headings: string[], rows: Child[][], shown: number) => HTMLElement}
 */
export function foldedTable(headings, rows, shown) {
  const rest = rows.slice(shown);
  const folded = rest.length > 0 ? el("details", el("summary", `${rest.length} more`), table(headings, rest)) : "";
  return el("div", table(headings, rows.slice(0, shown)), folded);
}
