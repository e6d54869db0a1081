// Long lists: a page at a time, and as a file.

import { button, el, isolated, withAttributes } from "./dom.js";

const PAGE = 50;
const NAME_CHARACTERS = 90;

/**
 * A name of a line or two. A longer one loses what it has in common with the `others` before any difference.
 * @type {(label: string, others?: string[], room?: number) => HTMLElement}
 */
export function nameOf(label, others = [], room = NAME_CHARACTERS) {
  const letters = [...label];
  if (letters.length <= room) return isolated(label);
  /** @type {(other: string[]) => number} */
  const commonStart = (other) => letters.findIndex((letter, at) => letter !== other[at]);
  const third = room / 3;
  const from = Math.max(third, ...others.map((other) => commonStart([...other]) - third / 2));
  const rest = letters.slice(from, from + 2 * third);
  const shown = [
    ...letters.slice(0, third),
    from > third ? " … " : "",
    ...rest,
    from + 2 * third < letters.length ? "…" : "",
  ];
  return withAttributes(isolated(shown.join("")), { title: label });
}

/** @type {(label: string, kind: string | null | undefined, iri: string) => HTMLElement} */
export const entityLine = (label, kind, iri) =>
  el("span.entity", nameOf(label), kind ? el("span.faint", " · ", isolated(kind)) : "", el("small", iri));

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} view
 * @returns {HTMLElement}
 */
export function pagedList(items, view) {
  const list = el("ul.list");
  const addPage = () => {
    const page = items.slice(list.childElementCount, list.childElementCount + PAGE).map((item) => el("li", view(item)));
    list.append(...page);
    more.hidden = list.childElementCount >= items.length;
    return page[0];
  };
  const more = button("button", () => withAttributes(addPage() ?? list, { tabindex: -1 }).focus(), "Show more");
  addPage();
  return el("div", list, more);
}

/**
 * Offers rows as a CSV file, in which no text is a formula.
 * @type {(name: string, rows: (string | number)[][]) => void}
 */
export function exportCsv(name, rows) {
  /** @type {(value: string | number) => string} */
  const cell = (value) =>
    typeof value === "number" ? String(value) : `"${value.replace(/^(?=\s*[=+\-@])/, "'").replaceAll('"', '""')}"`;
  const file = new Blob(["\ufeff", ...rows.map((row) => `${row.map(cell).join()}\r\n`)], { type: "text/csv" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  URL.revokeObjectURL(link.href);
}
