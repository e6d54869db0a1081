// The page of `benchmark`.

import { counted, el, embedded, grouped, isolated, section, table, withAttributes } from "./dom.js";
import { linePlot } from "./plots.js";

/**
 * @typedef {object} Row
 * @property {string} pair
 * @property {string} method
 * @property {string} setting
 * @property {number} precision
 * @property {number} recall
 * @property {number} f1
 * @property {number[] | null} f1_interval
 * @property {{hits_at_1: number, hits_at_10: number} | null} ranking
 * @property {number} seeds
 * @property {{seconds: number, megabytes: number} | null} cost
 * @property {string | null} error
 * @property {{precision: number, recall: number, links: number}[]} curve
 * @property {{confidence: number, precision: number}[]} calibration
 */

const { rows, means } = /** @type {{rows: Row[], means: Row[]}} */ (embedded("results"));
const profiles = new Map(Object.entries(/** @type {Record<string, [string, string][]>} */ (embedded("profiles"))));
const hasTwoSettings = new Set(rows.map((row) => row.setting)).size > 1;
const NONE = "–";

/** @type {(row: Row) => string} */
const contender = ({ method, setting }) => (hasTwoSettings ? `${method}, ${setting}` : method);
const contenders = [...new Set(rows.map(contender))];
const pairs = [...new Set(rows.map((row) => row.pair))];

/** @type {(share: number | undefined) => string} */
const figure = (share) => share?.toFixed(3) ?? NONE;

/** @type {(name: string, content: HTMLElement) => HTMLElement} */
const scrolling = (name, content) =>
  withAttributes(el("div.scrolling", content), { tabindex: 0, role: "group", "aria-label": name });

/** F1 with a row for each pair or mean, and the best of each row in bold. */
function overview() {
  const all = [...rows, ...means];
  const line = (/** @type {string} */ pair) => {
    const own = all.filter((row) => row.pair === pair);
    const best = Math.max(...own.map((row) => row.f1));
    const cell = (/** @type {string} */ name) => {
      const row = own.find((other) => contender(other) === name);
      if (!row || row.error) return row ? "failed" : NONE;
      return row.f1 === best ? el("strong", figure(row.f1)) : figure(row.f1);
    };
    return [isolated(pair), ...contenders.map(cell)];
  };
  const lines = [...new Set(all.map((row) => row.pair))].map(line);
  return scrolling("F1", table(["pair", ...contenders.map((name) => `#${name}`)], lines));
}

/** @type {(name: string, own: Row[]) => HTMLElement} */
function resultTable(name, own) {
  const headings = [
    "method",
    "#precision",
    "#recall",
    "#F1",
    "#95% interval",
    "#Hits@1",
    "#Hits@10",
    "#seeds",
    "#seconds",
    "#MB",
  ];
  const cells = (/** @type {Row} */ row) => [
    isolated(contender(row)),
    ...[row.precision, row.recall, row.f1].map(figure),
    row.f1_interval?.map((end) => end.toFixed(2)).join(NONE) ?? NONE,
    ...[row.ranking?.hits_at_1, row.ranking?.hits_at_10].map(figure),
    grouped(row.seeds),
    row.cost?.seconds.toFixed(1) ?? NONE,
    row.cost ? grouped(Math.round(row.cost.megabytes)) : NONE,
  ];
  return scrolling(name, table(headings, own.map(cells)));
}

/** @type {(pair: string) => HTMLElement} */
function pairSection(pair) {
  const own = rows.filter((row) => row.pair === pair);
  const finished = own.filter((row) => !row.error);
  /** @type {(points: (row: Row) => [number, number][]) => import("./plots.js").Plot["lines"]} */
  const lines = (points) =>
    finished.map((row) => ({ name: contender(row), style: contenders.indexOf(contender(row)), points: points(row) }));
  const curves = lines((row) =>
    row.curve.filter((point) => point.links > 0).map((point) => [point.recall, point.precision]),
  );
  const bands = lines((row) => row.calibration.map((band) => [band.confidence, band.precision]));
  return section(
    isolated(pair),
    resultTable(pair, finished),
    ...own.filter((row) => row.error).map((row) => el("p.against", isolated(`${contender(row)} failed: ${row.error}`))),
    el(
      "div.beside",
      el("div", el("h3", "Precision and recall"), linePlot({ axes: ["recall", "precision"], lines: curves })),
      el(
        "div",
        el("h3", "Calibration"),
        linePlot({ axes: ["confidence", "precision"], lines: bands, hasDiagonal: true }),
      ),
      profiles.has(pair)
        ? el("div.wide", el("h3", "Profile"), table(["what", "figure"], profiles.get(pair) ?? []))
        : "",
    ),
  );
}

document.body.append(
  el(
    "main",
    el("h1", `${counted(new Set(rows.map((row) => row.method)).size, "method")} on ${counted(pairs.length, "pair")}`),
    el(
      "p.faint",
      "Seeds are not scored. In a mean, a run that failed counts as one that found nothing. Each point of a curve is one cut-off of confidence. " +
        "Where confidence can be trusted, the calibration follows the diagonal. That of a published method only ranks.",
    ),
    section("F1", overview()),
    ...pairs.map(pairSection),
    ...["micro mean", "macro mean"].map((name) =>
      section(
        name,
        resultTable(
          name,
          means.filter((row) => row.pair === name),
        ),
      ),
    ),
  ),
);
