// The report of `match` and of `check`: each row or link with its verdict. src/explain/listing.rs writes its data.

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

/** @typedef {[label: string, place: string, detail: string]} Named */
/** @typedef {{subject: Named, status: string, is_decided: boolean, others: Named[], confidence: number, reason: string}} Verdict */
/** @typedef {[reason: import("./cards.js").Reason, card: import("./cards.js").Card & {entities: {label: string}[]}]} Weighed */
/** @typedef {[verdict: Verdict, evidence: Weighed[] | null]} Listed */
/** @typedef {{title: string, noun: string, statuses: [name: string, meaning: string, tone: string][], notes: string[]}} Listing */

const about = /** @type {import("./learnt.js").Learnt & {listing: Listing, settings: string}} */ (embedded("report"));
const listed = /** @type {Listed[]} */ (embedded("entries"));
const { noun, statuses, notes } = about.listing;
/** @type {Record<string, (a: Listed, b: Listed) => number>} */
const LISTED_ORDERS = {
  "in order": () => 0,
  "most doubtful first": ([a], [b]) => Math.abs(a.confidence - 0.5) - Math.abs(b.confidence - 0.5),
};

/** @type {(evidence: Listed[1]) => import("./dom.js").Child[]} */
function evidenceView(evidence) {
  if (evidence === null) return [el("p", `This page has the records of the 2,000 most doubtful ${noun}s only.`)];
  if (evidence.length === 0) return [el("p", "No two records were compared for this.")];
  return evidence.flatMap(([reason, card]) => [
    comparison(
      card.entities.map(({ label }) => nameOf(label)),
      [card],
    ),
    cardLegend(),
    numbers(reason),
  ]);
}

/** @type {(entry: Listed) => HTMLElement} */
function entryView([{ subject, status, is_decided: isDecided, others, confidence, reason }, evidence]) {
  const tone = statuses.find(([name]) => name === status)?.[2];
  const chance = isDecided ? "decided" : others.length > 0 ? percent(confidence) : "";
  const details = el(
    "details.item",
    el(
      "summary.item-head",
      el("span", el(`span.chip.${tone}`, status), " ", chance),
      entityLine(...subject),
      el("span", ...others.map((other) => entityLine(...other))),
      el("span.sentence", isolated(reason)),
    ),
  );
  details.addEventListener("toggle", () => details.append(el("div.opened", ...evidenceView(evidence))), { once: true });
  return details;
}

/** @type {(entries: Listed[]) => void} */
function exportEntries(entries) {
  const rows = entries.map(([{ subject, status, others, confidence, reason }]) => {
    const [labels = "", , ids = ""] = [0, 1, 2].map((at) => others.map((other) => other[at]).join(" | "));
    return [...subject, status, confidence, labels, ids, reason];
  });
  exportCsv("sameas-report.csv", [
    ["label", "place", "detail", "status", "confidence", "other_label", "other_id", "reason"],
    ...rows,
  ]);
}

/** @returns {HTMLElement} */
function entryList() {
  const [results, count] = [el("div"), withAttributes(el("p.faint"), { role: "status" })];
  let shown = listed;
  const update = () => {
    const sought = folded(search.input.value.trim());
    /** @type {(verdict: Verdict) => boolean} */
    const isSought = ({ subject, others }) =>
      !sought || searchRank([...subject, ...others.flat()].map(folded), sought) !== null;
    shown = listed.filter(([verdict]) => [verdict.status, ""].includes(status.input.value) && isSought(verdict));
    shown.sort(LISTED_ORDERS[order.input.value]);
    count.textContent = `${grouped(shown.length)} of ${counted(listed.length, noun)}.`;
    results.replaceChildren(pagedList(shown, entryView));
  };
  /** @type {(names: string[]) => [string, string][]} */
  const choices = (names) => names.map((name) => [name, name]);
  const search = searchBox("Search", update);
  const status = choice("Show", [["", `every ${noun}`], ...choices(statuses.map(([name]) => name))], update);
  const order = choice("Sort", choices(Object.keys(LISTED_ORDERS)), update);
  const save = button("button", () => exportEntries(shown), "Export as CSV");
  update();
  return section(`The ${noun}s`, el("div.controls", search.field, status.field, order.field, save), count, results);
}

const counts = statuses.map(([name, meaning]) =>
  fact(`${grouped(listed.filter(([{ status }]) => status === name).length)} ${name}`, meaning),
);
document.title = about.listing.title;
document.body.append(
  el(
    "main",
    el("h1", document.title),
    el("p.faint", about.settings),
    el(
      "section",
      el("div.facts", ...counts),
      notes.length > 0 ? el("ul.faint", ...notes.map((note) => el("li", `${note}.`))) : "",
    ),
    entryList(),
    ...learntSections(about),
  ),
);
