// The report of `match`: each row of the sheet with its answer. src/sheet/report.rs writes its data.

import { cardLegend, comparison, numbers } from "./cards.js";
import {
  button,
  choice,
  counted,
  el,
  embedded,
  fact,
  grouped,
  isolated,
  percent,
  searchBox,
  section,
  withAttributes,
} from "./dom.js";
import { learntSections } from "./learnt.js";
import { entityLine, exportCsv, nameOf, pagedList } from "./lists.js";
import { folded, searchRank } from "./text.js";

/**
 * @typedef {object} SheetRow
 * @property {number} sheet
 * @property {number} line
 * @property {string} name
 * @property {string[]} cells
 * @property {keyof MEANINGS} status
 * @property {boolean} is_decided
 * @property {[label: string, id: string][]} candidates its match, its best possible one, or else the nearest
 * @property {number} confidence
 * @property {string} reason
 * @property {[label: string, reason: import("./cards.js").Reason, card: import("./cards.js").Card][] | null} evidence
 */
/** @typedef {import("./learnt.js").Learnt & {inputs: string[], sheets: (string | null)[], unused_seeds: number, settings: string}} SheetReport */

const MEANINGS = {
  match: "have a match",
  possible: "have a candidate that a person should look at",
  none: "have nothing like them in the target",
};
const CHIPS = { match: "linked", possible: "possible", none: "unlinked" };
const sheetReport = /** @type {SheetReport} */ (embedded("report"));
const sheetRows = /** @type {SheetRow[]} */ (embedded("rows"));
const [sheetName = "the sheet", targetName = "the target"] = sheetReport.inputs;
/** @type {Record<string, (a: SheetRow, b: SheetRow) => number>} */
const ROW_ORDERS = {
  "as in the sheet": (a, b) => a.sheet - b.sheet || a.line - b.line,
  "most doubtful first": (a, b) => Math.abs(a.confidence - 0.5) - Math.abs(b.confidence - 0.5),
};

/** @type {(row: SheetRow) => string} */
const whereIs = ({ sheet, line }) => `row ${line} of ${sheetReport.sheets[sheet] ?? sheetName}`;

/** @type {(row: SheetRow) => import("./dom.js").Child[]} */
function evidenceOf({ name, evidence, candidates }) {
  if (evidence === null) return [el("p", "This page has the records of the 2,000 most doubtful rows only.")];
  if (evidence.length === 0)
    return [el("p", candidates.length > 0 ? "This answer was given, and not weighed." : "Nothing came near.")];
  return evidence.flatMap(([label, reason, card]) => [
    comparison([nameOf(name), nameOf(label)], [card]),
    cardLegend(),
    numbers(reason),
  ]);
}

/** @type {(row: SheetRow) => HTMLElement} */
function rowView(row) {
  const chance = row.is_decided ? "decided" : row.candidates.length > 0 ? percent(row.confidence) : "";
  const others = row.candidates.map(([label, id]) => entityLine(label, `in ${targetName}`, id));
  const details = el(
    "details.item",
    el(
      "summary.item-head",
      el("span", el(`span.chip.${CHIPS[row.status]}`, row.status), " ", chance),
      entityLine(row.name, whereIs(row), row.cells.filter((cell) => cell !== row.name).join(" · ")),
      el("span", row.status === "none" && others.length > 0 ? el("span.faint", "nearest: ") : "", ...others),
      el("span.sentence", isolated(row.reason)),
    ),
  );
  details.addEventListener("toggle", () => details.append(el("div.opened", ...evidenceOf(row))), { once: true });
  return details;
}

/** @returns {HTMLElement} */
function rowList() {
  const [results, count] = [el("div"), withAttributes(el("p.faint"), { role: "status" })];
  let shown = sheetRows;
  const update = () => {
    const sought = folded(search.input.value.trim());
    /** @type {(row: SheetRow) => boolean} */
    const isSought = (row) =>
      sought === `${row.line}` || searchRank([...row.cells, ...row.candidates.flat()].map(folded), sought) !== null;
    shown = sheetRows.filter((row) => [row.status, ""].includes(status.input.value) && (!sought || isSought(row)));
    shown.sort(ROW_ORDERS[order.input.value]);
    count.textContent = `${grouped(shown.length)} of ${counted(sheetRows.length, "row")}.`;
    results.replaceChildren(pagedList(shown, rowView));
  };
  /** @type {(names: string[]) => [string, string][]} */
  const choices = (names) => names.map((name) => [name, name]);
  const search = searchBox("Search every cell, or a row's number", update);
  const status = choice("Show", [["", "every row"], ...choices(Object.keys(MEANINGS))], update);
  const order = choice("Sort", choices(Object.keys(ROW_ORDERS)), update);
  /** @type {(row: SheetRow) => (string | number)[]} */
  const cells = (row) => {
    const chosen = row.status === "none" ? [] : row.candidates;
    const [labels, ids] = [0, 1].map((at) => chosen.map((candidate) => candidate[at]).join(" | "));
    return [
      whereIs(row),
      row.name,
      row.status,
      ids ?? "",
      labels ?? "",
      chosen.length > 0 ? row.confidence : "",
      row.reason,
    ];
  };
  const header = ["row", "name", "status", "id", "label", "confidence", "reason"];
  const save = button("button", () => exportCsv("sameas-report.csv", [header, ...shown.map(cells)]), "Export as CSV");
  update();
  return section("The rows", el("div.controls", search.field, status.field, order.field, save), count, results);
}

const counts = Object.entries(MEANINGS).map(([status, meaning]) =>
  fact(counted(sheetRows.filter((row) => row.status === status).length, "row"), `${status}: they ${meaning}`),
);
const unused = sheetReport.unused_seeds;
document.title = `The rows of \u2068${sheetName}\u2069, looked up in \u2068${targetName}\u2069`;
document.body.append(
  el(
    "main",
    el("h1", document.title),
    el("p.faint", sheetReport.settings),
    el(
      "section",
      el("div.facts", ...counts),
      unused > 0
        ? el("ul.faint", el("li", `Given links and corrections that are for no row: ${grouped(unused)}.`))
        : "",
    ),
    rowList(),
    ...learntSections(sheetReport),
  ),
);
