// The report of `link`, `dedupe` and `cluster`. src/explain/report.rs writes its data.

import { barChart } from "./charts.js";
import {
  auditInWords,
  button,
  counted,
  el,
  embedded,
  fact,
  foldedTable,
  grouped,
  isolated,
  percent,
  section,
  withAttributes,
} from "./dom.js";
import { learntSections } from "./learnt.js";
import { ReportList, STATUSES } from "./report-list.js";

/**
 * @typedef {object} Report
 * @property {import("./report-list.js").Graph[]} graphs
 * @property {string[]} notes
 * @property {[string, string, number][]} properties
 * @property {import("./learnt.js").Weights[]} weights
 * @property {string} settings
 * @property {number} block
 * @property {number} min_confidence
 * @property {[confidence: number, count: number][]} confidences of the links that were written. A given one has 1
 * @property {import("./report-list.js").Placements} placements
 * @property {{links: number, broader_and_narrower: number, clusters: {count: number} | null, estimated_precision: number | null, audit: import("./dom.js").Audit | null, why_empty: string | null}} summary
 */

const SHOWN_ROWS = 8;
/** Where each bar of the chart of confidences starts. */
const BANDS = [0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0];
const report = /** @type {Report} */ (embedded("report"));
const list = new ReportList(report.graphs, report.block, report.placements, report.summary.clusters !== null);
const found = report.confidences.filter(([confidence]) => confidence < 1);

/** @type {(confidences: [number, number][]) => number} */
const countOf = (confidences) => confidences.reduce((sum, [, count]) => sum + count, 0);

/** @returns {HTMLElement} */
function headline() {
  const { links, clusters, estimated_precision: estimate, audit } = report.summary;
  const others = report.summary.broader_and_narrower;
  return el(
    "section",
    el(
      "div.facts",
      clusters
        ? fact(counted(clusters.count, "cluster"), `whose members make ${counted(links, "link")}`)
        : others > 0
          ? fact(
              counted(links + others, "mapping"),
              `were written: ${counted(links, "link")}, and ${grouped(others)} to a broader or narrower term`,
            )
          : fact(counted(links, "link"), "were written"),
      estimate === null
        ? ""
        : fact(`${percent(estimate)} right`, "by the matcher's own estimate, which can be too high"),
      audit
        ? fact(`${percent(audit.right / audit.checked)} measured`, auditInWords(audit))
        : fact("Not measured", "The audit in sameas review measures how many are right."),
    ),
    report.notes.length > 0 ? el("ul.faint", ...report.notes.map((note) => el("li", note))) : "",
  );
}

/** @type {(graph: import("./report-list.js").Graph, number: number) => HTMLElement} */
function classTable({ name, classes }, number) {
  const rows = classes.map(([kind, counts], at) => {
    /** @type {(count: number, status: number) => import("./dom.js").Child} */
    const cell = (count, status) => {
      const opener = button("button.plain", () => list.show(number, at, status), grouped(count));
      return count === 0
        ? "0"
        : withAttributes(opener, { "aria-label": `${grouped(count)} ${STATUSES[status]}: ${kind} in ${name}` });
    };
    return [isolated(kind), ...counts.map(cell)];
  });
  return section(isolated(name), foldedTable(["class", ...STATUSES.map((status) => `#${status}`)], rows, SHOWN_ROWS));
}

/** @returns {HTMLElement} */
function confidences() {
  const counts = BANDS.map((low, at) =>
    countOf(found.filter(([confidence]) => confidence > low && confidence <= (BANDS[at - 1] ?? 1))),
  );
  /** @type {[string, number[]][]} */
  const rows = BANDS.map((low, at) => [
    `${Math.round(100 * low)} to ${Math.round(100 * (BANDS[at - 1] ?? 1))}%`,
    [counts[at] ?? 0],
  ]);
  const least = Math.min(99, Math.ceil(100 * report.min_confidence - 1e-9));
  const slider = Object.assign(document.createElement("input"), { type: "range", min: least, max: 99, value: least });
  const outcome = withAttributes(el("p"), { role: "status" });
  const describe = () => {
    const cutOff = slider.valueAsNumber / 100;
    const above = found.filter(([confidence]) => confidence > cutOff);
    const [all, kept, given] = [report.summary.links, countOf(above), report.summary.links - countOf(found)];
    const right = above.reduce((sum, [confidence, count]) => sum + confidence * count, 0);
    const which = given > 0 ? ` of the ${grouped(kept)} that were not given` : "";
    const expected =
      kept > 0
        ? ` Expect ${percent(right / kept)}${which} to be right, and about ${grouped(Math.round(kept - right))} wrong.`
        : "";
    const advice = [" To write only those, run again with ", el("code", `--min-confidence ${cutOff}`), "."];
    outcome.replaceChildren(
      `Above ${slider.value}%, ${grouped(kept + given)} of ${counted(all, "link")} stay.${expected}`,
      ...(kept + given < all ? advice : []),
    );
  };
  slider.addEventListener("input", describe);
  slider.addEventListener("change", () => list.cutOff(slider.valueAsNumber / 100));
  describe();
  const chart = barChart({
    rowsTitle: "confidence",
    axisTitle: "number of links",
    series: ["links that the matcher found"],
    rows: rows.filter((_, at) => (BANDS[at - 1] ?? 1) > report.min_confidence),
    format: grouped,
  });
  return section("How sure the links are", chart, el("label.field.wide", el("span", "Cut-off"), slider), outcome);
}

const inputs = new Intl.ListFormat("en").format(report.graphs.map((graph) => `\u2068${graph.name}\u2069`));
const heading = `${!report.summary.clusters ? "Links between" : report.graphs.length > 1 ? "Clusters across" : "Duplicates in"} ${inputs}`;
const [weightsSection, propertySection] = learntSections(report);
document.title = heading;
document.body.append(
  el(
    "main",
    el("h1", heading),
    el("p.faint", report.settings),
    headline(),
    report.summary.why_empty
      ? section("No links", `The first stage that came up empty was ${report.summary.why_empty}.`)
      : "",
    el("div.grid", ...report.graphs.map(classTable)),
    el(
      "p.faint",
      "Possible: it has no link, but a candidate that a person should look at. Choose a number to list those entities.",
    ),
    el("div.grid", found.length > 0 ? confidences() : "", weightsSection ?? ""),
    list.element,
    propertySection ?? "",
  ),
);
