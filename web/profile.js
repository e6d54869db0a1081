// The page of `profile`.

import { barChart } from "./charts.js";
import {
  button,
  el,
  embedded,
  foldedTable,
  grouped,
  isolated,
  percent,
  searchBox,
  section,
  table,
  withAttributes,
} from "./dom.js";
import { entityLine, exportCsv, pagedList } from "./lists.js";
import { folded, searchRank } from "./text.js";

/** @typedef {{classes: [string, number][], properties: [string, number][], degrees: Record<string, number>}} GraphProfile */
/** @typedef {{name: string, counts: number[], listed: [label: string, iri: string][][]}} ClassPartners */

const LAST_DEGREE = 20;
const SHOWN_ROWS = 15;
const PARTNERS = ["with a partner", "with none"];
const profile = /** @type {{inputs: string[], source: GraphProfile, target: GraphProfile}} */ (embedded("profile"));
const figures = /** @type {[string, string][]} */ (embedded("figures"));
const partners = /** @type {ClassPartners[][] | null} */ (embedded("partners"));
const graphs = [profile.source, profile.target];
const names = ["the source", "the target"].map((name, at) => profile.inputs[at] ?? name);
const listing = withAttributes(el("div"), { tabindex: -1 });

/** @returns {HTMLElement} */
function degreeChart() {
  /** @type {(graph: GraphProfile, bar: number) => number} */
  const share = (graph, bar) =>
    Object.entries(graph.degrees).reduce(
      (sum, [degree, part]) => sum + (Math.min(Number(degree), LAST_DEGREE) === bar ? part : 0),
      0,
    );
  /** @type {[string, number[]][]} */
  const rows = Array.from({ length: LAST_DEGREE + 1 }, (_, bar) => [
    bar === LAST_DEGREE ? `${bar} or more` : `${bar}`,
    graphs.map((graph) => share(graph, bar)),
  ]);
  return barChart({
    rowsTitle: "neighbours",
    axisTitle: "share of the entities",
    series: names,
    rows,
    format: percent,
    leastStep: 0.01,
  });
}

/** @type {(title: string, name: string, shares: [string, number][]) => HTMLElement} */
function coverage(title, name, shares) {
  /** @type {[string, number[]][]} */
  const rows = shares.slice(0, SHOWN_ROWS).map(([iri, share]) => [iri.split(/[/#]/).findLast(Boolean) ?? iri, [share]]);
  const chart = barChart({
    rowsTitle: title.toLowerCase(),
    axisTitle: "share of the entities",
    series: [name],
    rows,
    format: percent,
    leastStep: 0.01,
  });
  return section(
    `${title}: ${shares.length > SHOWN_ROWS ? `the largest ${SHOWN_ROWS} of ` : ""}${shares.length}`,
    rows.length > 0 ? chart : name,
  );
}

/** @type {(title: string, count: number, entities: [string, string][]) => void} */
function showEntities(title, count, entities) {
  const results = el("div");
  let shown = entities;
  const update = () => {
    const sought = folded(search.input.value.trim());
    const ranked = entities
      .map((entity) => ({ entity, rank: sought ? searchRank(entity.map(folded), sought) : 0 }))
      .filter(({ rank }) => rank !== null);
    shown = ranked
      .sort((a, b) => Number(a.rank) - Number(b.rank) || a.entity[0].localeCompare(b.entity[0]))
      .map(({ entity }) => entity);
    const notHere = "Nothing in this list has such a name. Try the other count of this class, or another class.";
    results.replaceChildren(
      shown.length > 0 ? pagedList(shown, ([label, iri]) => entityLine(label, null, iri)) : el("p", notHere),
    );
  };
  const search = searchBox("Search", update);
  const save = button("button", () => exportCsv("sameas-profile.csv", [["label", "iri"], ...shown]), "Export as CSV");
  const cut =
    count > entities.length
      ? el(
          "p.faint",
          `The first ${grouped(entities.length)} of ${grouped(count)} are listed. sameas query finds any other.`,
        )
      : "";
  update();
  listing.replaceChildren(section(isolated(title), el("div.controls", search.field, save), cut, results));
  listing.focus();
}

/** @type {(classes: ClassPartners[], side: number) => HTMLElement} */
function partnerTable(classes, side) {
  const rows = classes.map(({ name, counts, listed }) => {
    /** @type {(count: number, at: number) => import("./dom.js").Child} */
    const cell = (count, at) => {
      const title = `${name} in ${names[side]}, ${PARTNERS[at]}`;
      const opener = button("button.plain", () => showEntities(title, count, listed[at] ?? []), grouped(count));
      return count === 0 ? "0" : withAttributes(opener, { "aria-label": `${grouped(count)}: ${title}` });
    };
    return [isolated(name), ...counts.map(cell)];
  });
  return section(
    isolated(`${names[side]}, by the reference`),
    foldedTable(["class", "#linked", "#unlinked"], rows, SHOWN_ROWS),
  );
}

document.title = `Profile of ${names.join(" and ")}`;
document.body.append(
  el(
    "main",
    el("h1", document.title),
    el("p.faint", `Where there are two figures, that of ${names[0]} comes first.`),
    el("div.grid", ...(partners?.map(partnerTable) ?? [])),
    listing,
    el(
      "div.grid",
      section("Figures", table(["what", "figure"], figures)),
      section("Entities by how many neighbours they have", degreeChart()),
    ),
    el("div.grid", ...graphs.map((graph, at) => coverage("Classes", names[at] ?? "", graph.classes))),
    el("div.grid", ...graphs.map((graph, at) => coverage("Properties", names[at] ?? "", graph.properties))),
  ),
);
