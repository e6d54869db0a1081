// The review: a queue, a search, the decisions so far, and an audit.
//
// Each change says what the page showed for its pair. The server refuses it if another tab or process has changed that.

import {
  auditInWords,
  button,
  choice,
  counted,
  el,
  grouped,
  isolated,
  percent,
  searchBox,
  section,
  withAttributes,
} from "./dom.js";
import { entityLine, pagedList } from "./lists.js";
import { DECISIONS, placedLine, questionView } from "./question.js";

/** @typedef {import("./question.js").Decision} Decision */
/** @typedef {import("./question.js").Entity} Entity */
/** @typedef {import("./question.js").Reference} Reference */
/** @typedef {{ends: Reference[], was: Decision | null, now: Decision | null, is_audited: boolean}} Change */
/** @typedef {{entity?: Reference, other?: Reference, while_in_doubt?: boolean, is_audit?: boolean}} View */
/** @typedef {"Queue" | "Find" | "Decisions" | "Audit"} Tab */
/** @typedef {{decision: Decision, is_audited: boolean, entities: [Entity, Entity] | null, names: string[], labels: string[]}} Entry */
/**
 * @typedef {object} State
 * @property {string[]} inputs
 * @property {number} graphs
 * @property {boolean} is_of_clusters
 * @property {number} decided
 * @property {number} skipped
 * @property {number} doubtful
 * @property {number} links
 * @property {number | null} estimate
 * @property {import("./dom.js").Audit | null} audit
 * @property {number} audit_size
 * @property {import("./question.js").Question | null} question
 */

/** @type {Tab[]} */
const TABS = ["Queue", "Find", "Decisions", "Audit"];
/** The status of a change that the server refuses, because its pair was decided elsewhere or cannot be one. */
const REFUSED = 409;
const STATUS_WORDS = { match: "linked", possible: "possible", none: "unlinked" };

/** @type {State | undefined} */
let state;
/** @type {Tab} */
let tab = "Queue";
/** Whether the entity was opened by hand. Then it stays after a decision. */
let isOpened = false;
let chosen = 0;
let isBusy = false;
/** This tab's own decisions, which it alone can undo. @type {{changes: Change[], tab: Tab}[]} */
const made = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");

const [tabs, actions, content, inputNames] = [el("nav"), el("div.actions"), el("div"), el("p.faint")];
const tally = withAttributes(el("p.faint"), { role: "status" });
const problem = withAttributes(el("p.error"), { role: "alert" });

/** @type {(path: string, body?: unknown) => Promise<any>} */
async function ask(path, body) {
  const posted = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body === undefined ? {} : posted).catch(() => {
    throw new Error("sameas review does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text(), { cause: response.status });
  return response.json();
}

/** @type {(prefix: string, error: unknown) => void} */
function complain(prefix, error) {
  problem.textContent = `${prefix}: ${error instanceof Error ? error.message : error}`;
}

/** @type {(candidate: {decision: Decision | null}) => boolean} */
const isOpen = ({ decision }) => decision === null || decision === "skipped";

/** The question that is on the screen. */
const shownQuestion = () => (tab === "Queue" || tab === "Audit" || isOpened ? (state?.question ?? null) : null);

/** @returns {View} */
function currentView() {
  const question = shownQuestion();
  return question
    ? { entity: question.entity, other: question.candidates[chosen]?.entity, is_audit: tab === "Audit" }
    : { is_audit: tab === "Audit" };
}

/**
 * Saves the changes and shows the view. Calls `moveOn` if that worked, and `giveUp` if it never can.
 * @type {(changes: Change[], view: View, moveOn?: () => void, giveUp?: () => void) => Promise<void>}
 */
async function update(changes, view, moveOn = () => {}, giveUp = () => {}) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = "true";
  const before = `${tab} ${shownQuestion()?.entity.iri}`;
  try {
    state = await ask("state", { changes, view });
    problem.textContent = "";
    moveOn();
  } catch (error) {
    if (error instanceof Error && error.cause === REFUSED) giveUp();
    complain(changes.length > 0 ? "Not saved" : "Not shown", error);
    view = currentView();
    state = await ask("state", { view }).catch(() => state);
  }
  // Unless a pair was asked for, the keys aim at the first that is still open.
  const candidates = state?.question?.candidates ?? [];
  const wanted = candidates.findIndex(({ entity }) => entity.iri === view.other?.iri);
  chosen = wanted >= 0 ? wanted : Math.max(0, candidates.findIndex(isOpen));
  await draw(before !== `${tab} ${shownQuestion()?.entity.iri}`);
  isBusy = false;
  document.body.ariaBusy = "false";
}

/** @type {(wanted: Tab) => void} */
function openTab(wanted) {
  void update([], { is_audit: wanted === "Audit" }, () => ([tab, isOpened] = [wanted, false]));
}

/** @type {(entity: Reference, other?: Reference) => void} */
function openEntity(entity, other) {
  void update([], { entity, other }, () => (isOpened = true));
}

const remember = () => sessionStorage.setItem(location.pathname, JSON.stringify(made));

/** @typedef {{entity: Reference, decision: Decision | null}} Other */

/**
 * Gives the `others` the decision `now`, and rules out the `rivals` in the same step.
 * @type {(others: Other[], now: Decision | null, rivals?: Other[]) => void}
 */
function decideOn(others, now, rivals = []) {
  const entity = shownQuestion()?.entity;
  const changed = [...others.filter(({ decision }) => decision !== now), ...rivals];
  if (!entity || changed.length === 0) return;
  /** @type {(end: Reference) => Reference} */
  const bare = ({ graph, iri }) => ({ graph, iri });
  const changes = changed.map((other) => ({
    ends: [entity, other.entity].map(bare),
    was: other.decision,
    now: rivals.includes(other) ? "different" : now,
    is_audited: tab === "Audit",
  }));
  const next = tab === "Audit" ? { is_audit: true } : { entity, while_in_doubt: true };
  void update(changes, isOpened || now === null ? currentView() : next, () => {
    made.push({ changes, tab });
    remember();
  });
}

/** @type {(at: number, decision: Decision | null) => void} */
const decide = (at, decision) => decideOn(shownQuestion()?.candidates.slice(at, at + 1) ?? [], decision);

/** A "same" that was given stays. */
const decideOnNone = () => decideOn(shownQuestion()?.candidates.filter(isOpen) ?? [], "different");

function decideOnOnlyOne() {
  const candidates = shownQuestion()?.candidates ?? [];
  const rivals = candidates.filter((candidate, at) => at !== chosen && isOpen(candidate));
  decideOn(candidates.slice(chosen, chosen + 1), "same", rivals);
}

/** A skip marks a pair that has no decision, and so never replaces one. */
function skip() {
  const candidates = shownQuestion()?.candidates ?? [];
  decideOn(
    [...candidates.slice(chosen), ...candidates].filter(({ decision }) => decision === null).slice(0, 1),
    "skipped",
  );
}

const leaveCluster = () =>
  decideOn(shownQuestion()?.cluster.map((mate) => ({ entity: mate, decision: mate.decision })) ?? [], "different");

function undo() {
  const last = made.at(-1);
  const [entity, other] = last?.changes[0]?.ends ?? [];
  if (!last || isBusy) return;
  const changes = last.changes.map((change) => ({ ...change, was: change.now, now: change.was, is_audited: false }));
  // What can never be undone is forgotten too, or it would bar the way to earlier decisions.
  const forget = () => {
    made.pop();
    remember();
  };
  const isInQueue = last.tab === "Queue" || last.tab === "Audit";
  void update(
    changes,
    { entity, other, is_audit: last.tab === "Audit" },
    () => {
      forget();
      [tab, isOpened] = [last.tab, !isInQueue];
    },
    forget,
  );
}

/** @type {(at: number) => void} */
function choose(at) {
  if (isBusy || !shownQuestion()?.candidates[at]) return;
  chosen = at;
  void draw(false).then(() =>
    content.querySelector("th.chosen")?.scrollIntoView({ block: "nearest", inline: "nearest" }),
  );
}

/** @type {(label: string, graph: number | null, pick: (entity: Entity) => void) => HTMLElement} */
function finder(label, graph, pick) {
  const results = el("div");
  const search = async () => {
    const text = box.input.value;
    /** @type {{entity: Entity, status: keyof STATUS_WORDS}[]} */
    const found = await ask(
      `search?${new URLSearchParams({ text, ...(graph === null ? {} : { graph: `${graph}` }) })}`,
    );
    /** @type {(hit: typeof found[number]) => HTMLElement} */
    const line = ({ entity, status }) =>
      button(
        "button.row",
        () => pick(entity),
        el(`span.chip.${STATUS_WORDS[status]}`, STATUS_WORDS[status]),
        placedLine(entity, state?.inputs ?? []),
      );
    // An earlier search may be answered later.
    if (text === box.input.value)
      results.replaceChildren(
        found.length > 0 || !text.trim() ? pagedList(found, line) : el("p", "Nothing has such a name."),
      );
  };
  const box = searchBox(label, () => void search().catch((error) => complain("Not searched", error)));
  return el("div", box.field, results);
}

/** @type {(inputs: string[]) => Promise<HTMLElement>} */
async function historyView(inputs) {
  /** @type {Entry[]} */
  const entries = await ask("history").catch((error) => complain("Not shown", error) ?? []);
  /** @type {(entry: Entry) => HTMLElement} */
  const line = ({ decision, is_audited: isAudited, entities, names, labels }) => {
    const chip = el(
      decision === "same" ? "span.chip.linked" : "span.chip",
      DECISIONS[decision] + (isAudited ? " (audit)" : ""),
    );
    if (entities)
      return button(
        "button.row",
        () => openEntity(...entities),
        chip,
        ...entities.map((entity) => placedLine(entity, inputs)),
      );
    return el(
      "div.row",
      chip,
      ...names.map((name, at) => entityLine(labels[at] ?? "", "this pair is not in these inputs", name)),
    );
  };
  const results = el("div");
  const list = () => {
    const shown = entries.filter(({ decision }) => [decision, ""].includes(filter.input.value));
    results.replaceChildren(
      el("p.faint", `${counted(shown.length, "pair")}, newest first. Open one to change it.`),
      pagedList(shown, line),
    );
  };
  const filter = choice("Show", [["", "all"], ...Object.entries(DECISIONS)], list);
  list();
  return section("Decided and skipped", filter.field, results);
}

/** @type {(state: State) => HTMLElement} */
function auditView({ audit, audit_size: size, estimate, question }) {
  const progress = question
    ? `Link ${(audit?.checked ?? 0) + 1} of ${size}, drawn at random from those that no one has decided.`
    : "The audit is done.";
  const result = [
    audit && auditInWords(audit),
    !question && estimate !== null && `The matcher's own estimate is ${percent(estimate)}.`,
  ];
  return section("How many links are right?", el("p", [progress, ...result].filter(Boolean).join(" ")));
}

/** @type {(state: State) => HTMLElement} */
function endOfQueue({ skipped }) {
  const use = el(
    "p",
    "Give the decisions to the next run with ",
    el("code", "--seeds"),
    ". The audit measures how many of the other links are right.",
  );
  if (skipped === 0) return section("Nothing is left in doubt", use);
  return section(
    `What is left was skipped: ${counted(skipped, "pair")}`,
    button("button", () => openTab("Decisions"), "Look at them again"),
    use,
  );
}

/** @type {(state: State) => Promise<HTMLElement[]>} */
async function panels(state) {
  const question = shownQuestion();
  const isAudit = tab === "Audit";
  if (!question) {
    if (tab === "Find") return [section("Find an entity", finder("Any of its names, or its IRI", null, openEntity))];
    return [tab === "Decisions" ? await historyView(state.inputs) : isAudit ? auditView(state) : endOfQueue(state)];
  }
  const view = questionView(question, {
    inputs: state.inputs,
    isOfClusters: state.is_of_clusters,
    isAudit,
    chosen,
    choose,
    decide,
    open: openEntity,
  });
  if (isAudit) return [auditView(state), view];
  const otherGraph = state.is_of_clusters ? null : 1 - question.entity.graph;
  return [
    view,
    section(
      "Is its partner not here?",
      finder("Search for it", otherGraph, (other) => openEntity(question.entity, other)),
    ),
  ];
}

/** @returns {HTMLElement[]} */
function actionButtons() {
  const question = shownQuestion();
  const hasCandidates = Boolean(question?.candidates.length);
  /** @type {[title: string, key: string, act: () => void, isShown: boolean][]} */
  const all = [
    ["Only the chosen one", "O", decideOnOnlyOne, (question?.candidates.length ?? 0) > 1 && tab !== "Audit"],
    ["None of these", "N", decideOnNone, hasCandidates && tab !== "Audit"],
    ["Take it out of its cluster", "", leaveCluster, Boolean(question?.cluster.length) && tab !== "Audit"],
    ["Skip", "K", skip, hasCandidates],
    ["Undo", "U", undo, made.length > 0],
  ];
  return all
    .filter((action) => action[3])
    .map(([title, key, act]) =>
      withAttributes(button("button", act, title, key && el("kbd", key)), { "data-name": title }),
    );
}

/**
 * Something new opens at the top. Otherwise the scroll and the focus stay where they were.
 * @type {(isNew: boolean) => Promise<void>}
 */
async function draw(isNew) {
  if (!state) return;
  const focused = document.activeElement?.getAttribute("data-name");
  const drawn = await panels(state);
  const { decided, skipped, doubtful, links } = state;
  inputNames.replaceChildren(...state.inputs.flatMap((name, at) => [at > 0 ? " and " : "", isolated(name)]));
  tally.textContent = `${grouped(decided)} decided · ${grouped(skipped)} skipped · ${grouped(doubtful)} in doubt · ${counted(links, "link")}`;
  tabs.replaceChildren(
    ...TABS.map((name) =>
      withAttributes(
        button("button", () => openTab(name), name),
        { "aria-current": name === tab, "data-name": name },
      ),
    ),
  );
  actions.replaceChildren(...actionButtons());
  content.replaceChildren(...drawn);
  if (isNew) scrollTo(0, 0);
  const kept = isNew
    ? null
    : [...document.querySelectorAll("[data-name]")].find((element) => element.getAttribute("data-name") === focused);
  const target = kept ?? content.querySelector(".question, input, select, button");
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** @type {Record<string, () => void>} */
const KEYS = {
  s: () => decide(chosen, "same"),
  d: () => decide(chosen, "different"),
  o: decideOnOnlyOne,
  n: decideOnNone,
  k: skip,
  u: undo,
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a layout with other letters, or with signs for digits, a key counts by its place.
  const key = (/^[a-z1-9]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  if (/^[1-9]$/.test(key)) choose(Number(key) - 1);
  else KEYS[key]?.();
});
document.addEventListener("visibilitychange", () => document.hidden || !shownQuestion() || update([], currentView()));
document.body.append(
  el("header", el("div", el("h1", "Review"), inputNames), tabs),
  el("main", el("div.bar-of-actions", actions, tally, problem), content),
);
void update([], {});
