// One entity of a review, beside its candidates. src/review/view.rs writes its data.

import { cardLegend, comparison, numbers } from "./cards.js";
import { button, counted, el, isolated, percent, withAttributes } from "./dom.js";
import { entityLine } from "./lists.js";

/** @typedef {"same" | "different" | "skipped"} Decision */
/** @typedef {{graph: number, iri: string}} Reference */
/** @typedef {Reference & {label: string, class: string | null}} Entity */
/**
 * @typedef {object} Candidate
 * @property {Entity} entity
 * @property {number} confidence
 * @property {boolean} is_linked
 * @property {Decision | null} decision
 * @property {import("./cards.js").Reason} reason
 * @property {import("./cards.js").Card} card
 * @property {{entity: Entity, confidence: number}[]} linked_to
 * @property {number} linked_to_count
 */
/**
 * @typedef {object} Question
 * @property {Entity} entity
 * @property {import("./cards.js").CardRow[]} record
 * @property {Candidate[]} candidates
 * @property {number} more
 * @property {(Reference & {decision: Decision | null})[]} cluster the other members
 */
/**
 * @typedef {object} Setting
 * @property {string[]} inputs
 * @property {boolean} isOfClusters
 * @property {boolean} isAudit what the matcher thinks is hidden then, so that it cannot sway the verdict
 * @property {number} chosen the candidate that the keys decide on
 * @property {(at: number) => void} choose
 * @property {(at: number, decision: Decision | null) => void} decide
 * @property {(entity: Entity) => void} open
 */

/** @type {Record<Decision, string>} */
export const DECISIONS = { same: "decided: same", different: "decided: different", skipped: "skipped" };

/** @type {(entity: Entity, inputs: string[]) => HTMLElement} */
export const placedLine = ({ label, class: kind, graph, iri }, inputs) =>
  entityLine(label, [kind, inputs.length > 1 && inputs[graph]].filter(Boolean).join(" in "), iri);

/**
 * Focus returns to the element with the same name after the page is drawn again.
 * @type {(element: HTMLElement, name: string) => HTMLElement}
 */
const named = (element, name) => withAttributes(element, { "data-name": name });

/** @type {(candidate: Candidate, setting: Setting) => import("./dom.js").Child} */
function otherLinks({ linked_to: others, linked_to_count: count }, { isOfClusters, open }) {
  if (count === 0) return "";
  const links = others.flatMap(({ entity, confidence }, at) => [
    at > 0 ? ", " : "",
    button("button.plain", () => open(entity), isolated(entity.label)),
    isOfClusters ? "" : ` (${percent(confidence)})`,
  ]);
  return el(
    "p.taken",
    isOfClusters ? "In a cluster with " : "Already linked to ",
    ...links,
    count > others.length ? ` and ${count - others.length} more.` : ".",
  );
}

/** @type {(candidate: Candidate, at: number, setting: Setting) => HTMLElement} */
function candidateHead(candidate, at, setting) {
  const { entity, decision, reason } = candidate;
  /** @type {(wanted: Decision, title: string, key: string) => HTMLElement} */
  const verdict = (wanted, title, key) => {
    const element = button(
      "button",
      () => setting.decide(at, wanted),
      title,
      at === setting.chosen ? el("kbd", key) : "",
    );
    return named(withAttributes(element, { "aria-pressed": decision === wanted }), `${wanted} ${entity.iri}`);
  };
  const withdraw = decision ? button("button.plain", () => setting.decide(at, null), "Take back") : "";
  const verdicts = el("div.verdicts", verdict("same", "Same", "S"), verdict("different", "Different", "D"), withdraw);
  if (setting.isAudit) return el("div.candidate", placedLine(entity, setting.inputs), verdicts);
  const together = setting.isOfClusters ? "in its cluster" : "linked";
  const state = decision ? DECISIONS[decision] : candidate.is_linked ? together : "not linked";
  const isDecided = decision === "same" || decision === "different";
  const chance = isDecided ? "" : ` ${percent(candidate.confidence)} likely`;
  return el(
    "div.candidate",
    placedLine(entity, setting.inputs),
    verdicts,
    el("p", el(candidate.is_linked ? "span.chip.linked" : "span.chip", state), chance),
    otherLinks(candidate, setting),
    el("p.sentence", isolated(reason[0])),
    isDecided ? "" : numbers(reason),
  );
}

/** @type {(candidates: Candidate[], setting: Setting) => HTMLElement} */
function chooser(candidates, { chosen, choose }) {
  const buttons = candidates.map(({ entity, confidence }, at) => {
    const element = button(
      "button",
      () => choose(at),
      el("kbd", `${at + 1}`),
      " ",
      isolated(entity.label),
      ` ${percent(confidence)}`,
    );
    return named(withAttributes(element, { "aria-pressed": at === chosen }), `choose ${at}`);
  });
  return withAttributes(el("div.chooser", ...buttons), {
    role: "group",
    "aria-label": "The candidate that the keys decide on",
  });
}

/** @type {(question: Question, setting: Setting) => HTMLElement} */
export function questionView({ entity, record, candidates, more, cluster }, setting) {
  const mates =
    cluster.length > 0 && !setting.isAudit ? el("p", `In a cluster with ${counted(cluster.length, "other")}.`) : "";
  const own = el("div.candidate", placedLine(entity, setting.inputs), mates);
  const heads = [own, ...candidates.map((candidate, at) => candidateHead(candidate, at, setting))];
  const cards =
    candidates.length > 0 ? candidates.map((candidate) => candidate.card) : [{ rows: record, more_rows: 0 }];
  const [before, after] =
    candidates.length > 0
      ? [candidates.length > 1 ? "Which is the same as " : "Is this the same as ", "?"]
      : ["Nothing was proposed for ", ""];
  return el(
    "section",
    withAttributes(el("h2.question", before, "“", isolated(entity.label), "”", after), { tabindex: -1 }),
    candidates.length > 1 ? chooser(candidates, setting) : "",
    comparison(heads, cards, setting.chosen),
    more > 0
      ? el(
          "p.faint",
          `${counted(more, "more candidate")} will show once some of these are ruled out, or can be searched for.`,
        )
      : "",
    candidates.length > 0 ? cardLegend() : "",
  );
}
