// What a run learnt, as its report shows it.

import { barChart } from "./charts.js";
import { choice, counted, el, foldedTable, isolated, percent, section, signed } from "./dom.js";

/** @typedef {{classes: (string | null)[], links: number, fields: {name: string, agreeing: number, differing: number}[]}} Weights */
/** @typedef {{weights: Weights[], properties: [string, string, number][]}} Learnt */

const SHOWN_PROPERTIES = 8;

/** @type {(all: Weights[]) => HTMLElement} */
function weightsChart(all) {
  const chart = el("div");
  /** @type {(weights: Weights, at: number) => [string, string]} */
  const title = ({ classes, links }, at) => [
    `${at}`,
    `${classes.map((name) => name ?? "(no class)").join(" and ")}: ${counted(links, "link")}`,
  ];
  const draw = () => {
    const fields = all[Number(classes.input.value)]?.fields ?? [];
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
  const classes = choice("For", all.map(title), draw);
  classes.field.hidden = all.length < 2;
  draw();
  const key =
    "These were learnt from the data, to tell a partner from something that only looks like it. Each 2.3 points make a link ten times as likely, or as unlikely.";
  return section("What agreeing and differing is worth", classes.field, chart, el("p.faint", key));
}

/** @type {(properties: Learnt["properties"]) => HTMLElement} */
function propertyTable(properties) {
  const rows = properties.map(([source, target, agreement]) => [
    isolated(source),
    isolated(target),
    percent(agreement),
  ]);
  return section(
    "Properties that say the same",
    foldedTable(["in one", "in the other", "#agree"], rows, SHOWN_PROPERTIES),
  );
}

/** @type {(learnt: Learnt) => import("./dom.js").Child[]} */
export const learntSections = ({ weights, properties }) => [
  weights.length > 0 ? weightsChart(weights) : "",
  properties.length > 0 ? propertyTable(properties) : "",
];
