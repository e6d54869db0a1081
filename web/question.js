// One entity of a review, beside its candidates. src/review/question.rs writes its data.

import { decisionOn } from "./answers.js";
import { cardLegend, comparison, numbers } from "./cards.js";
import { button, counted, el, isolated, percent, withAttributes } from "./dom.js";
import { entityLine, nameOf } from "./lists.js";

/** @typedef {"same" | "different" | "skipped"} Decision */
/** @typedef {{graph: number, iri: string}} Reference */
/** @typedef {Reference & {label: string, class: string | null}} Entity */
/** @typedef {{entity: Entity, decision: Decision | null}} Member */
/**
 * @typedef {object} Candidate
 * @property {Entity} entity
 * @property {number} confidence
 * @property {boolean} is_linked
 * @property {Decision | null} decision
 * @property {import("./cards.js").Reason} reason
 * @property {import("./cards.js").Card} card
 * @property {Member[]} mates the other members of the cluster that it stands for
 * @property {(Member & {confidence: number})[]} linked_to its other partners
 */
/**
 * @typedef {object} Question
 * @property {Entity} entity
 * @property {import("./cards.js").CardRow[]} record
 * @property {Member[]} mates the members of its cluster that are not in question
 * @property {Candidate[]} candidates
 * @property {number | null} aim the candidate that is in doubt, or was asked for
 * @property {number} more
 */
/**
 * @typedef {object} Setting
 * @property {string[]} inputs
 * @property {boolean} isOfClusters
 * @property {boolean} isAudit what the matcher thinks is hidden then, so that it cannot sway the verdict
 * @property {number} chosen the candidate that the keys decide on
 * @property {Set<number>} ticked
 * @property {(at: number) => void} choose
 * @property {(at: number) => void} tick
 * @property {(at: number, decision: Decision | null) => void} decide
 * @property {(entity: Entity, other?: Entity) => void} open
 */

/** @type {Record<Decision, string>} */
export const DECISIONS = { same: "decided: same", different: "decided: different", skipped: "skipped" };
/** So many candidates have their records on the screen at once. The list above them has all. */
const COMPARED = 3;
const HEADING_CHARACTERS = 180;
const SHOWN_OTHERS = 3;

/** @type {(entity: Entity, inputs: string[]) => HTMLElement} */
export const placedLine = ({ label, class: kind, graph, iri }, inputs) =>
  entityLine(label, [kind, inputs.length > 1 && inputs[graph]].filter(Boolean).join(" in "), iri);

/**
 * Focus returns to the element with the same name after the page is drawn again.
 * @type {(element: HTMLElement, name: string) => HTMLElement}
 */
const named = (element, name) => withAttributes(element, { "data-name": name });

/** @type {(candidate: Candidate, setting: Setting) => import("./dom.js").Child} */
function otherLinks({ linked_to: others }, { open }) {
  if (others.length === 0) return "";
  const links = others
    .slice(0, SHOWN_OTHERS)
    .flatMap(({ entity, confidence }, at) => [
      at > 0 ? ", " : "",
      button("button.plain", () => open(entity), nameOf(entity.label)),
      ` (${percent(confidence)})`,
    ]);
  const rest = others.length - SHOWN_OTHERS;
  return el("p.taken", "Already linked to ", ...links, rest > 0 ? ` and ${rest} more.` : ".");
}

/**
 * The other members of a cluster. Choosing one compares it with `entity`.
 * @type {(entity: Entity, mates: Member[], setting: Setting) => import("./dom.js").Child}
 */
function memberList(entity, mates, { open }) {
  if (mates.length === 0) return "";
  const labels = [entity, ...mates.map((mate) => mate.entity)].map(({ label }) => label);
  const items = mates.map((mate) =>
    el(
      "li",
      button("button.plain", () => open(mate.entity, entity), nameOf(mate.entity.label, labels)),
    ),
  );
  const summary = el("summary", `In a cluster with ${counted(mates.length, "other")}.`);
  return withAttributes(el("details", summary, withAttributes(el("ul.members", ...items), { tabindex: 0 })), {
    open: "",
  });
}

/** @type {(candidate: Candidate, setting: Setting) => HTMLElement} */
function stateChip(candidate, { isOfClusters }) {
  const decision = decisionOn(candidate);
  const together = isOfClusters ? "in its cluster" : "linked";
  const state = decision ? DECISIONS[decision] : candidate.is_linked ? together : "not linked";
  return el(candidate.is_linked ? "span.chip.linked" : "span.chip", state);
}

/** @type {(candidate: Candidate, at: number, setting: Setting) => HTMLElement} */
function candidateHead(candidate, at, setting) {
  const { entity, reason } = candidate;
  const decision = decisionOn(candidate);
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
  const isDecided = decision === "same" || decision === "different";
  return el(
    "div.candidate",
    placedLine(entity, setting.inputs),
    verdicts,
    el("p", stateChip(candidate, setting), isDecided ? "" : ` ${percent(candidate.confidence)} likely`),
    otherLinks(candidate, setting),
    el("p.sentence", isolated(reason[0])),
    memberList(entity, candidate.mates, setting),
    isDecided ? "" : numbers(reason),
  );
}

/**
 * Every candidate on a line of its own, so that no answer rules out one that is not on the screen.
 * @type {(candidates: Candidate[], setting: Setting) => HTMLElement}
 */
function chooser(candidates, setting) {
  const labels = candidates.map(({ entity }) => entity.label);
  const lines = candidates.map((candidate, at) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: setting.ticked.has(at) });
    box.addEventListener("change", () => setting.tick(at));
    const others = candidate.mates.length > 0 ? ` and ${counted(candidate.mates.length, "other")}` : "";
    const line = button(
      "button",
      () => setting.choose(at),
      el("span", el("kbd", `${at + 1}`), " ", nameOf(candidate.entity.label, labels), others),
      el("span", stateChip(candidate, setting), ` ${percent(candidate.confidence)}`),
    );
    return el(
      "li",
      named(withAttributes(box, { "aria-label": `Tick candidate ${at + 1}` }), `tick ${at}`),
      named(withAttributes(line, { "aria-pressed": at === setting.chosen }), `choose ${at}`),
      el("span.faint.brief", isolated(candidate.reason[0])),
    );
  });
  const hint = el("small", "Choose one to see its record. If several are right, tick each", el("kbd", "T"));
  return el("div", withAttributes(el("ul.chooser", ...lines), { "aria-label": "The candidates" }), hint);
}

/** @type {(question: Question, setting: Setting) => HTMLElement} */
export function questionView({ entity, record, candidates, more, mates }, setting) {
  const first = Math.floor(Math.max(0, setting.chosen) / COMPARED) * COMPARED;
  const compared = candidates.slice(first, first + COMPARED);
  const own = el("div.candidate", placedLine(entity, setting.inputs), memberList(entity, mates, setting));
  const heads = [own, ...compared.map((candidate, at) => candidateHead(candidate, first + at, setting))];
  const cards = compared.length > 0 ? compared.map((candidate) => candidate.card) : [{ rows: record, more_rows: 0 }];
  const [before, after] =
    candidates.length > 0
      ? [candidates.length > 1 ? "Which is the same as " : "Is this the same as ", "?"]
      : [mates.length > 0 ? "Nothing else was proposed for " : "Nothing was proposed for ", ""];
  return el(
    "section",
    withAttributes(el("h2.question", before, "“", nameOf(entity.label, [], HEADING_CHARACTERS), "”", after), {
      tabindex: -1,
    }),
    candidates.length > 1 ? chooser(candidates, setting) : "",
    comparison(heads, cards, Math.max(0, setting.chosen - first)),
    more > 0
      ? el(
          "p.faint",
          `${counted(more, "more candidate")} will show once some of these are ruled out, or can be searched for.`,
        )
      : "",
    candidates.length > 0 ? cardLegend() : "",
  );
}
