// The panels of a review beside its question: the search, the decisions so far, the audit and the end of the queue.

import { auditInWords, button, choice, counted, el, grouped, percent, searchBox, section } from "./dom.js";
import { entityLine, pagedList } from "./lists.js";
import { DECISIONS, placedLine } from "./question.js";

/** @typedef {import("./question.js").Entity} Entity */
/** @typedef {{entity: Entity, status: keyof STATUS_WORDS}} Hit */
/**
 * @typedef {object} Entry
 * @property {import("./question.js").Decision} decision
 * @property {boolean} is_audited
 * @property {boolean} is_contradicted whether the data and the other answers say the opposite
 * @property {[Entity, Entity] | null} entities
 * @property {string[]} names
 * @property {string[]} labels
 * @property {number} further_pairs how many more members of a cluster the decision is about
 */
/**
 * @typedef {object} State
 * @property {string[]} inputs
 * @property {boolean} is_of_clusters
 * @property {number} decided
 * @property {number} skipped
 * @property {number} doubtful
 * @property {number} links
 * @property {number} contradicted
 * @property {boolean} has_learnt_enough
 * @property {number | null} estimate
 * @property {import("./dom.js").Audit | null} audit
 * @property {number} audit_size
 * @property {string | null} missing_file the name of the decisions' file, if it was moved or deleted
 * @property {import("./question.js").Question | null} question
 */

const STATUS_WORDS = { match: "linked", possible: "possible", none: "unlinked" };

/**
 * @param {string} label
 * @param {string} typed what the box holds at first
 * @param {string[]} inputs
 * @param {(text: string) => Promise<Hit[]>} find
 * @param {(entity: Entity) => void} pick
 * @returns {Promise<HTMLElement>}
 */
export async function finder(label, typed, inputs, find, pick) {
  const results = el("div");
  /** @type {(hit: Hit) => HTMLElement} */
  const line = ({ entity, status }) =>
    button(
      "button.row",
      () => pick(entity),
      el(`span.chip.${STATUS_WORDS[status]}`, STATUS_WORDS[status]),
      placedLine(entity, inputs),
    );
  const search = async () => {
    const text = box.input.value;
    results.replaceChildren();
    const found = await find(text);
    // An earlier search may be answered later.
    if (text === box.input.value && text.trim())
      results.replaceChildren(found.length > 0 ? pagedList(found, line) : el("p", "Nothing has such a name."));
  };
  const box = searchBox(label, () => void search());
  box.input.value = typed;
  if (typed) await search();
  return el("div", box.field, results);
}

/** @type {(entries: Entry[], inputs: string[], open: (entity: Entity, other: Entity) => void) => HTMLElement} */
export function historyView(entries, inputs, open) {
  /** @type {(entry: Entry) => HTMLElement} */
  const line = (entry) => {
    const { decision, is_audited: isAudited, entities, names, labels, further_pairs: further } = entry;
    const chip = el(
      decision === "same" ? "span.chip.linked" : "span.chip",
      DECISIONS[decision] + (isAudited ? " (audit)" : ""),
    );
    if (!entities)
      return el(
        "div.row",
        chip,
        ...names.map((name, at) => entityLine(labels[at] ?? "", "this pair is not in these inputs", name)),
      );
    const [own, other] = [placedLine(entities[0], inputs), placedLine(entities[1], inputs)];
    if (entry.is_contradicted) own.append(el("span.against", "The rest contradicts this."));
    if (further > 0) other.append(`and ${further} more of its cluster`);
    return button("button.row", () => open(...entities), chip, own, other);
  };
  const results = el("div");
  const list = () => {
    const shown = entries.filter((entry) =>
      [entry.decision, "", entry.is_contradicted && "contradicted"].includes(filter.input.value),
    );
    results.replaceChildren(
      el("p.faint", `${counted(shown.length, "answer")}, newest first. Open one to change it.`),
      pagedList(shown, line),
    );
  };
  const filter = choice(
    "Show",
    [["", "all"], ...Object.entries(DECISIONS), ["contradicted", "contradicted by the rest"]],
    list,
  );
  list();
  return section("Decided and skipped", filter.field, results);
}

/** @type {(state: State) => HTMLElement} */
export function auditView({ audit, audit_size: size, estimate, question }) {
  const progress = question
    ? `Link ${(audit?.checked ?? 0) + 1} of ${size}, drawn at random from those that are written and that no one has decided.`
    : "The audit is done.";
  const result = [
    audit && auditInWords(audit),
    !question && estimate !== null && `The matcher's own estimate is ${percent(estimate)}.`,
  ];
  return section("How many links are right?", el("p", [progress, ...result].filter(Boolean).join(" ")));
}

/** @type {(state: State) => string} */
export function advice({ contradicted, has_learnt_enough: hasLearntEnough }) {
  const sentences = [
    contradicted > 0 &&
      `The rest contradicts ${grouped(contradicted)} of your answers. They are marked under Decisions.`,
    hasLearntEnough && "Your last 20 answers changed next to no other links. More will settle only their own pairs.",
  ];
  return sentences.filter(Boolean).join(" ");
}

/** @type {(state: State, openHistory: () => void) => HTMLElement} */
export function endOfQueue({ skipped }, openHistory) {
  const use = el(
    "p",
    "Give the decisions to the next run with ",
    el("code", "--seeds"),
    ". The audit measures how many of the other links are right.",
  );
  if (skipped === 0) return section("Nothing is left in doubt", use);
  return section(
    `What is left was skipped: ${counted(skipped, "pair")}`,
    button("button", openHistory, "Look at them again"),
    use,
  );
}
