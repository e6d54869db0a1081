import { barChart, el, embedded, evidenceTable, grouped, lastPart, percent, section, table } from "./dom.js";

/** @typedef {[confidence: number, sourceLabel: string, source: string, targetLabel: string, target: string, kind: string]} LinkRow */
/**
 * @typedef {object} Summary
 * @property {{triples: number, entities: number}} source
 * @property {{triples: number, entities: number}} target
 * @property {{graphs: {triples: number, entities: number}[], count: number} | null} clusters
 * @property {number} candidates
 * @property {number} links
 * @property {number | null} estimated_precision
 * @property {string | null} why_empty
 * @property {{source: string | null, target: string | null, links: number, cardinality: string}[]} class_pairs
 * @property {{source: string, target: string, agreement: number}[]} property_pairs
 */

const PAGE = 50;
const SHOWN_PAIRS = 6;
const { summary, settings, block } = /** @type {{summary: Summary, settings: string, block: number}} */ (
  embedded("report")
);
const { clusters } = summary;
const links = /** @type {LinkRow[]} */ (embedded("links"));

/** @returns {HTMLElement} */
function funnel() {
  const { source, target, estimated_precision: precision } = summary;
  const graphs = clusters?.graphs ?? [source, target];
  /** @type {[string, string][]} */
  const stages = [
    [graphs.map((graph) => grouped(graph.triples)).join(" + "), "triples →"],
    [graphs.map((graph) => grouped(graph.entities)).join(" + "), "entities →"],
    [grouped(summary.candidates), "candidates →"],
    clusters ? [grouped(clusters.count), `clusters, of ${grouped(summary.links)} pairs`] : [grouped(summary.links), "links"],
    [precision === null ? "–" : percent(precision), "estimated precision"],
  ];
  return el("section.funnel", ...stages.map(([figure, name]) => el("div", el("strong", figure), el("span.faint", name))));
}

/** @returns {SVGElement} */
function histogram() {
  const first = Math.min(10, Math.floor((links[0]?.[0] ?? 1) * 20));
  const counts = Array.from({ length: 20 - first }, () => 0);
  for (const [confidence] of links) {
    const band = Math.min(19, Math.floor(confidence * 20)) - first;
    counts[band] = (counts[band] ?? 0) + 1;
  }
  const labels = counts.map((_, band) => ((first + band) / 20).toFixed(2).slice(1));
  return barChart(labels, [counts], grouped);
}

/** @type {(headings: string[], names: string[][]) => HTMLElement} */
function foldedTable(headings, names) {
  // Long names can then wrap between their words.
  const rows = names.map((row) => row.map((name) => name.replaceAll("_", " ")));
  const rest = rows.slice(SHOWN_PAIRS);
  const folded = rest.length > 0 ? [el("details", el("summary.faint", `${rest.length} more`), table(headings, rest))] : [];
  return el("div", table(headings, rows.slice(0, SHOWN_PAIRS)), ...folded);
}

/** @type {(link: LinkRow, index: number) => HTMLElement} */
function linkItem([confidence, sourceLabel, source, targetLabel, target, kind], index) {
  const item = el(
    "details.link",
    el(
      "summary",
      el("span", confidence.toFixed(3)),
      el("span", sourceLabel, el("span.faint", kind && ` · ${kind}`), el("small", source)),
      el("span", targetLabel, el("small", target)),
    ),
  );
  const open = () => {
    const all = /** @type {(import("./dom.js").Evidence | null)[] | null} */ (embedded(`evidence-${Math.floor(index / block)}`));
    const evidence = all?.[index % block];
    const verdict = evidence?.[0] ?? "This method gives no evidence.";
    item.append(el("div", verdict === "Linked." ? "" : el("p", verdict), evidence ? evidenceTable(evidence, clusters !== null) : ""));
  };
  item.addEventListener("toggle", open, { once: true });
  return item;
}

/** @returns {HTMLElement} */
function linkList() {
  /** @type {(text: string) => string} */
  const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  /** @type {string[] | undefined} */
  let searchable;
  const input = document.createElement("input");
  Object.assign(input, { type: "search", placeholder: "Search labels, IRIs and classes", ariaLabel: "Search" });
  const [count, list, more] = [el("p.faint"), el("div"), el("button", "Show more")];
  /** @type {[number, LinkRow][]} */
  let matches = [];
  const showMore = () => {
    const shown = list.childElementCount;
    list.append(...matches.slice(shown, shown + PAGE).map(([index, link]) => linkItem(link, index)));
    more.hidden = list.childElementCount >= matches.length;
  };
  const search = () => {
    const words = folded(input.value).split(/\s+/).filter(Boolean);
    if (words.length > 0) searchable ??= links.map((link) => folded(link.slice(1).join(" ")));
    matches = [...links.entries()].filter(([index]) => words.every((word) => searchable?.[index]?.includes(word)));
    count.textContent = `${grouped(matches.length)} of ${grouped(links.length)} links, least sure first. Open one for its evidence.`;
    list.replaceChildren();
    showMore();
  };
  input.addEventListener("input", search);
  more.addEventListener("click", showMore);
  search();
  return section(clusters ? "The links that hold the clusters together" : "Links", input, count, list, more);
}

const classRows = summary.class_pairs.map((pair) => [
  lastPart(pair.source),
  lastPart(pair.target),
  pair.cardinality,
  grouped(pair.links),
]);
const propertyRows = summary.property_pairs.map((pair) => [pair.source, pair.target, percent(pair.agreement)]);
const graphCount = clusters?.graphs.length ?? 0;
const title = ["Links between two graphs", "Duplicates within one graph"][graphCount] ?? `Clusters across ${graphCount} graphs`;
const ends = clusters ? ["first", "second"] : ["source", "target"];
document.body.append(
  el("h1", title),
  el("p.faint", settings),
  funnel(),
  summary.why_empty ? section("No links", `The first stage that came up empty was ${summary.why_empty}.`) : "",
  el(
    "div.grid",
    section("Links by confidence", histogram()),
    section("Properties that say the same", foldedTable([...ends, "#agree"], propertyRows)),
  ),
  section("Links by class", foldedTable([...ends, "#partners", "#links"], classRows)),
  linkList(),
);
