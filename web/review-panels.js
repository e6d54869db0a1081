// The panels of a review beside its question: the search, the decisions so far, the audit and the end of the queue.

import { auditInWords, button, choice, counted, el, percent, searchBox, section } from "./dom.js";
import { entityLine, pagedList } from "./lists.js";
import { DECISIONS, placedLine } from "./question.js";

/** @typedef {import("./question.js").Entity} Entity */
/** @typedef {{entity: Entity, status: keyof STATUS_WORDS}} Hit */
/**
 * @typedef {object} Entry
 * @property {import("./question.js").Decision} decision
 * @property {boolean} is_audited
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
  const line = ({ decision, is_audited: isAudited, entities, names, labels, further_pairs: further }) => {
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
    if (further > 0) other.append(`and ${further} more of its cluster`);
    return button("button.row", () => open(...entities), chip, own, other);
  };
  const results = el("div");
  const list = () => {
    const shown = entries.filter(({ decision }) => [decision, ""].includes(filter.input.value));
    results.replaceChildren(
      el("p.faint", `${counted(shown.length, "answer")}, newest first. Open one to change it.`),
      pagedList(shown, line),
    );
  };
  const filter = choice("Show", [["", "all"], ...Object.entries(DECISIONS)], list);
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
