// The report of `link`, `match`, `dedupe` and `cluster`. src/explain/report.rs writes its data.

import { barChart } from "./charts.js";
import {
  auditInWords,
  button,
  choice,
  counted,
  el,
  embedded,
  foldedTable,
  grouped,
  isolated,
  percent,
  section,
  signed,
  withAttributes,
} from "./dom.js";
import { GIVEN, ReportList, STATUSES, pairs } from "./report-list.js";

/** @typedef {{classes: (string | null)[], links: number, fields: {name: string, agreeing: number, differing: number}[]}} Weights */
/**
 * @typedef {object} Report
 * @property {import("./report-list.js").Graph[]} graphs
 * @property {string[]} notes
 * @property {[string, string, number][]} properties
 * @property {Weights[]} weights
 * @property {string} settings
 * @property {number} block
 * @property {{links: number, clusters: {count: number} | null, estimated_precision: number | null, audit: import("./dom.js").Audit | null, why_empty: string | null}} summary
 */

const SHOWN_ROWS = 8;
/** Where each bar of the chart of confidences starts. */
const BANDS = [0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0];
const report = /** @type {Report} */ (embedded("report"));
const list = new ReportList(report.graphs, report.block);
const found = pairs.filter((pair) => pair[5] > 0 && pair[5] !== GIVEN).map(([confidence]) => confidence);

/** @returns {HTMLElement} */
function headline() {
  const { links, clusters, estimated_precision: estimate, audit } = report.summary;
  /** @type {(figure: string, meaning: string) => HTMLElement} */
  const fact = (figure, meaning) => el("div", el("strong", figure), el("span.faint", meaning));
  return el(
    "section",
    el(
      "div.facts",
      clusters
        ? fact(counted(clusters.count, "cluster"), `with ${counted(links, "pair")} in them`)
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
  const counts = BANDS.map(
    (low, at) => found.filter((confidence) => confidence > low && confidence <= (BANDS[at - 1] ?? 1)).length,
  );
  /** @type {[string, number[]][]} */
  const rows = BANDS.map((low, at) => [
    `${Math.round(100 * low)} to ${Math.round(100 * (BANDS[at - 1] ?? 1))}%`,
    [counts[at] ?? 0],
  ]);
  const least = counts.at(-1) === 0 ? 50 : 0;
  const slider = Object.assign(document.createElement("input"), { type: "range", min: least, max: 99, value: least });
  const outcome = withAttributes(el("p"), { role: "status" });
  const describe = () => {
    const cutOff = slider.valueAsNumber / 100;
    const kept = found.filter((confidence) => confidence > cutOff);
    const right = kept.reduce((sum, confidence) => sum + confidence, 0);
    const expected =
      kept.length > 0
        ? ` Expect ${percent(right / kept.length)} to be right, and about ${grouped(Math.round(kept.length - right))} wrong.`
        : "";
    const flag = el("code", `--min-confidence ${cutOff}`);
    outcome.replaceChildren(
      `Above ${slider.value}%, ${grouped(kept.length)} of ${counted(found.length, "link")} stay.${expected} To write only those, run again with `,
      flag,
      ".",
    );
  };
  slider.addEventListener("input", describe);
  slider.addEventListener("change", () => list.cutOff(slider.valueAsNumber / 100));
  describe();
  const chart = barChart({
    rowsTitle: "confidence",
    axisTitle: "number of links",
    series: ["links that the matcher found"],
    rows: least > 0 ? rows.slice(0, -1) : rows,
    format: grouped,
  });
  return section("How sure the links are", chart, el("label.field.wide", el("span", "Cut-off"), slider), outcome);
}

/** @returns {HTMLElement} */
function weightsChart() {
  const chart = el("div");
  /** @type {(weights: Weights, at: number) => [string, string]} */
  const title = ({ classes, links }, at) => [
    `${at}`,
    `${classes.map((name) => name ?? "(no class)").join(" and ")}: ${counted(links, "link")}`,
  ];
  const draw = () => {
    const fields = report.weights[Number(classes.input.value)]?.fields ?? [];
    /** @type {[string, number[]][]} */
    const rows = fields.map(({ name, agreeing, differing }) => [name, [agreeing, differing]]);
    const axisTitle = "points: against a link ← 0 → for it";
    chart.replaceChildren(
      barChart({
        rowsTitle: "compared in",
        axisTitle,
        series: ["when they agree", "when they differ"],
        rows,
        format: signed,
      }),
    );
  };
  const classes = choice("For", report.weights.map(title), draw);
  classes.field.hidden = report.weights.length < 2;
  draw();
  const key =
    "These were learnt from the data, to tell a partner from something that only looks like it. Each 2.3 points make a link ten times as likely, or as unlikely.";
  return section("What agreeing and differing is worth", classes.field, chart, el("p.faint", key));
}

/** @returns {HTMLElement} */
function propertyTable() {
  const rows = report.properties.map(([source, target, agreement]) => [
    isolated(source),
    isolated(target),
    percent(agreement),
  ]);
  return section("Properties that say the same", foldedTable(["in one", "in the other", "#agree"], rows, SHOWN_ROWS));
}

const inputs = new Intl.ListFormat("en").format(report.graphs.map((graph) => `\u2068${graph.name}\u2069`));
const heading = `${!report.summary.clusters ? "Links between" : report.graphs.length > 1 ? "Clusters across" : "Duplicates in"} ${inputs}`;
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
    el("div.grid", found.length > 0 ? confidences() : "", report.weights.length > 0 ? weightsChart() : ""),
    list.element,
    report.properties.length > 0 ? propertyTable() : "",
  ),
);
