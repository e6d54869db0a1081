// Records side by side, and the reason for a pair.

import { button, el, isolated, percent, signed, withAttributes, withoutOverrides } from "./dom.js";
import { markedPieces } from "./text.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{text: string, is_shared: boolean}} Value */
/** @typedef {"agrees" | "near" | "differs" | "neutral"} Finding */
/** @typedef {{properties: [string, string], values: [Value[], Value[]], more_values: [number, number], finding: Finding, is_name: boolean}} CardRow */
/** @typedef {{rows: CardRow[], more_rows: number}} Card */
/** @typedef {[sentence: string, verdict: string, points: [number, string][]]} Reason */

const SHOWN_VALUES = 4;
const SHOWN_CHARACTERS = 240;
/** Of a long run of words that both sides have, this many characters are kept at each end. */
const CONTEXT = 25;
/** @type {Record<Finding, {rank: number, word: string}>} */
const FINDINGS = {
  differs: { rank: 0, word: "differs" },
  near: { rank: 1, word: "partly the same" },
  agrees: { rank: 2, word: "same" },
  neutral: { rank: 3, word: "" },
};

/** @type {() => HTMLElement} */
export const cardLegend = () =>
  el(
    "p.faint",
    el("span.shared", "Green"),
    ": both have this value, however it is written. ",
    el("mark", "Amber"),
    ": words that the other lacks.",
  );

/**
 * A long value loses what both sides have before it loses any difference.
 * @type {(value: Value, others: Value[]) => HTMLElement}
 */
function valueLine({ text: written, is_shared: isShared }, others) {
  const text = withoutOverrides(written);
  const pieces = isShared
    ? [{ text, isMarked: false }]
    : markedPieces(
        text,
        others.map((other) => other.text),
      );
  /** @type {(piece: import("./text.js").Piece) => Child} */
  const shown = (piece) => (piece.isMarked ? el("mark", piece.text) : piece.text);
  const line = withAttributes(el(isShared ? "div.value.shared" : "div.value"), { dir: "auto" });
  const showAll = () => line.replaceChildren(...pieces.map(shown));
  let room = SHOWN_CHARACTERS;
  if (text.length <= room) {
    showAll();
    return line;
  }
  for (const piece of pieces) {
    const letters = [...piece.text];
    const isElided = !piece.isMarked && pieces.length > 1 && letters.length > 3 * CONTEXT;
    const kept = (isElided ? [...letters.slice(0, CONTEXT), " … ", ...letters.slice(-CONTEXT)] : letters).slice(
      0,
      Math.max(0, room),
    );
    room -= kept.length;
    if (kept.length > 0) line.append(shown({ ...piece, text: kept.join("") }));
  }
  const open = () => {
    showAll();
    withAttributes(line, { tabindex: -1 }).focus();
  };
  line.append(room > 0 ? " " : "… ", button("button.plain", open, "show all"));
  return line;
}

/** @type {(row: CardRow, side: 0 | 1) => Child[]} */
function valueLines(row, side) {
  const [own, others] = side === 0 ? row.values : [row.values[1], row.values[0]];
  const lines = own.map((value) => valueLine(value, row.finding === "neutral" ? [] : others));
  const [rest, unread] = [lines.slice(SHOWN_VALUES), row.more_values[side]];
  const lacking = others.length > 0 ? own.slice(SHOWN_VALUES).filter((value) => !value.is_shared).length : 0;
  const title = `${rest.length} more${lacking > 0 ? `, of which the other lacks ${lacking}` : ""}`;
  return [
    ...lines.slice(0, SHOWN_VALUES),
    rest.length > 0 ? el("details", el("summary", title), ...rest) : "",
    unread > 0 ? el("small", `and ${unread} that are not shown`) : "",
  ];
}

/**
 * The rows of several cards of one entity, by that entity's property. Names come first, and then what differs.
 * @type {(cards: Card[]) => (CardRow | undefined)[][]}
 */
function alignedRows(cards) {
  /** @type {Map<string, (CardRow | undefined)[]>} */
  const aligned = new Map();
  cards.forEach((card, column) => {
    for (const row of card.rows) {
      const key = row.properties[0] ? `own ${row.properties[0]}` : `other ${row.properties[1]}`;
      const rows = aligned.get(key) ?? Array.from(cards, () => undefined);
      aligned.set(key, rows.with(column, row));
    }
  });
  /** @type {(rows: (CardRow | undefined)[]) => number} */
  const rank = (rows) => Math.min(...rows.map((row) => (row?.is_name ? -1 : FINDINGS[row?.finding ?? "neutral"].rank)));
  return [...aligned.values()].sort((a, b) => rank(a) - rank(b));
}

/**
 * One entity beside its candidates. Its own values are marked against the chosen candidate.
 * @param {Child[]} heads one for the entity, and one for each candidate
 * @param {Card[]} cards one for each candidate. An entity with no candidate has one of its own
 * @param {number} chosen
 * @returns {HTMLElement}
 */
export function comparison(heads, cards, chosen = 0) {
  /** @type {(tag: string, column: number) => string} */
  const cellName = (tag, column) => (heads.length > 2 ? `${tag}.${column === chosen ? "chosen" : "other"}` : tag);
  const head = heads.map((content, at) =>
    withAttributes(el(at === 0 ? "th" : cellName("th", at - 1), content), { scope: "col" }),
  );
  const body = alignedRows(cards).map((rows) => {
    const own = rows[chosen] ?? rows.find(Boolean);
    const property = own?.properties.find(Boolean) ?? "";
    const cells = rows.slice(0, heads.length - 1).map((row, column) => {
      const remarks = [
        row?.properties[1] === property ? "" : row?.properties[1],
        FINDINGS[row?.finding ?? "neutral"].word,
      ];
      const remark = remarks.filter(Boolean).join(" · ");
      return el(cellName("td", column), ...(row ? valueLines(row, 1) : []), remark && el("small", isolated(remark)));
    });
    return el(
      "tr",
      withAttributes(el("th", isolated(property)), { scope: "row" }),
      el("td", ...(own ? valueLines(own, 0) : [])),
      ...cells,
    );
  });
  const hidden = Math.max(0, ...cards.map((card) => card.more_rows));
  const grid = el("table.card", el("thead", el("tr", el("td"), ...head)), el("tbody", ...body));
  grid.style.setProperty("--columns", String(heads.length));
  const scroller = withAttributes(el("div.scroller", grid), {
    tabindex: 0,
    role: "group",
    "aria-label": "The records side by side",
  });
  return el("div", scroller, hidden > 0 ? el("p.faint", `${hidden} more properties are not shown.`) : "");
}

/**
 * The points behind a confidence, one click away.
 * @type {(reason: Reason) => HTMLElement}
 */
export function numbers([, , points]) {
  const total = points.reduce((sum, [value]) => sum + value, 0);
  const row = (/** @type {[number, string]} */ [value, text]) =>
    el("tr", el(`td.number.${value < 0 ? "against" : "for"}`, signed(value, 2)), el("td", isolated(text)));
  const sum = el(
    "tr.sum",
    el("td.number", signed(total, 2)),
    el("td", `in all, which is ${percent(1 / (1 + Math.exp(-total)))}`),
  );
  return el(
    "details.numbers",
    el("summary", "The numbers"),
    el("table", ...points.filter(([value]) => value !== 0).map(row), sum),
    el(
      "p.faint",
      "Points above 0 speak for a link, and points below 0 against it. In all, −2.2 is 10%, 0 is 50%, +2.2 is 90% and +4.6 is 99%.",
    ),
  );
}
