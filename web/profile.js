import { barChart, el, embedded, lastPart, percent, section, table } from "./dom.js";

/** @typedef {{classes: [string, number][], properties: [string, number][], degrees: Record<string, number>}} GraphProfile */

const LAST_DEGREE = 20;
const SHOWN_ROWS = 15;
const { source, target } = /** @type {{source: GraphProfile, target: GraphProfile}} */ (embedded("profile"));
const figures = /** @type {[string, string][]} */ (embedded("figures"));

/** @type {(graph: GraphProfile) => number[]} */
function degreeShares(graph) {
  const shares = Array.from({ length: LAST_DEGREE + 1 }, () => 0);
  for (const [degree, share] of Object.entries(graph.degrees)) {
    const bar = Math.min(Number(degree), LAST_DEGREE);
    shares[bar] = (shares[bar] ?? 0) + share;
  }
  return shares;
}

/** @type {(title: string, rows: [string, number][]) => HTMLElement} */
function coverage(title, rows) {
  const cells = rows.slice(0, SHOWN_ROWS).map(([iri, share]) => {
    const meter = Object.assign(document.createElement("progress"), { value: share });
    return [Object.assign(el("span", lastPart(iri)), { title: iri }), meter, percent(share)];
  });
  return section(`${title} (${rows.length})`, table(["", "", "#entities"], cells));
}

const labels = degreeShares(source).map((_, degree) => (degree === LAST_DEGREE ? `${degree}+` : String(degree)));
document.body.append(
  el("h1", "Profile of two graphs"),
  el("p.faint", "Where there are two figures, the source's comes first."),
  el(
    "div.grid",
    section("Figures", table(["", ""], figures)),
    section(
      "Entities by degree",
      el("p.faint", "The source is blue, and the target amber."),
      barChart(labels, [degreeShares(source), degreeShares(target)], percent),
    ),
  ),
  el("div.grid", coverage("Source classes", source.classes), coverage("Target classes", target.classes)),
  el("div.grid", coverage("Source properties", source.properties), coverage("Target properties", target.properties)),
);
