// The review: a queue, a search, the decisions so far, and an audit.
//
// Each change says what the page showed for its pair. The server refuses it if another tab or process has changed that.

import { changesTo, decisionOn, displacedLinks, isOpen, onlyThese, verdictOn } from "./answers.js";
import { button, counted, el, grouped, isolated, section, withAttributes } from "./dom.js";
import { nameOf } from "./lists.js";
import { questionView } from "./question.js";
import { advice, auditView, endOfQueue, finder, historyView } from "./review-panels.js";

/** @typedef {import("./answers.js").Change} Change */
/** @typedef {import("./question.js").Decision} Decision */
/** @typedef {import("./question.js").Reference} Reference */
/** @typedef {import("./review-panels.js").State} State */
/** @typedef {{entity?: Reference, other?: Reference, while_in_doubt?: boolean, is_audit?: boolean}} View */
/** @typedef {"Queue" | "Find" | "Decisions" | "Audit"} Tab */
/**
 * Where the person is. The browser's history keeps it, for Back and for a reload.
 * @typedef {object} Place
 * @property {Tab} tab
 * @property {View | null} opened an entity that was opened by hand. It stays after a decision
 * @property {string} typed what the search box holds
 */

/** @type {Tab[]} */
const TABS = ["Queue", "Find", "Decisions", "Audit"];
/** The status of a change that the server refuses, because its pair was decided elsewhere or cannot be one. */
const REFUSED = 409;
/** @type {Place} */
const START = { tab: "Queue", opened: null, typed: "" };

/** @type {State | undefined} */
let state;
let place = START;
/** The candidate that the keys aim at. It is -1 where all are decided, until one is chosen. */
let chosen = 0;
/** The numbers of the candidates that are ticked, for an entity with several partners. @type {Set<number>} */
const ticked = new Set();
/** An answer that waits to be told whether it ends other links. @type {{changes: Change[], displaced: Change[]} | null} */
let waiting = null;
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

/** @type {(prefix: string, error: unknown) => []} */
function complain(prefix, error) {
  problem.textContent = `${prefix}: ${error instanceof Error ? error.message : error}`;
  return [];
}

/** The question that is on the screen. */
const shownQuestion = () => (["Queue", "Audit"].includes(place.tab) || place.opened ? (state?.question ?? null) : null);

/** @returns {View} */
function currentView() {
  const question = shownQuestion();
  const aimedAt = question?.candidates[chosen] ?? question?.candidates[question.aim ?? -1];
  return { entity: question?.entity, other: aimedAt?.entity, is_audit: place.tab === "Audit" };
}

/**
 * Saves the changes and shows the view. Calls `moveOn` if that worked, and `giveUp` if it never can.
 * @type {(changes: Change[], view: View, moveOn?: () => void, giveUp?: () => void) => Promise<void>}
 */
async function update(changes, view, moveOn = () => {}, giveUp = () => {}) {
  if (isBusy) return;
  isBusy = true;
  document.body.ariaBusy = "true";
  const before = `${place.tab} ${shownQuestion()?.entity.iri}`;
  try {
    state = await ask("state", { changes, view });
    problem.textContent = state?.missing_file
      ? `${state.missing_file} was moved or deleted. The next answer writes it again, with all the earlier ones.`
      : "";
    moveOn();
  } catch (error) {
    if (error instanceof Error && error.cause === REFUSED) giveUp();
    complain(changes.length > 0 ? "Not saved" : "Not shown", error);
    view = currentView();
    state = await ask("state", { view }).catch(() => state);
  }
  // The keys aim at a decided candidate only if it was asked for.
  const { candidates = [], aim = null } = state?.question ?? {};
  const aimedAt = candidates[aim ?? -1];
  chosen = aimedAt && (view.other || isOpen(aimedAt)) ? Number(aim) : candidates.findIndex(isOpen);
  ticked.clear();
  waiting = null;
  history.replaceState(place, "");
  await draw(before !== `${place.tab} ${shownQuestion()?.entity.iri}`);
  isBusy = false;
  document.body.ariaBusy = "false";
}

/** @type {(wanted: Place, isNew?: boolean) => void} */
function goTo(wanted, isNew = true) {
  void update([], wanted.opened ?? { is_audit: wanted.tab === "Audit" }, () => {
    if (isNew) history.pushState(wanted, "");
    place = wanted;
  });
}

/** @type {(tab: Tab) => void} */
const openTab = (tab) => goTo({ ...START, tab });

/** @type {(entity: Reference, other?: Reference) => void} */
function openEntity(entity, other) {
  const typed = entity.iri === shownQuestion()?.entity.iri ? place.typed : "";
  goTo({ tab: place.tab, opened: { entity, other }, typed });
}

const remember = () => sessionStorage.setItem(location.pathname, JSON.stringify(made));

/** @type {(changes: Change[]) => void} */
function save(changes) {
  const { tab, opened } = place;
  const stays = opened || changes.every(({ now }) => now === null);
  const next = tab === "Audit" ? { is_audit: true } : { entity: shownQuestion()?.entity, while_in_doubt: true };
  const marked = changes.map((change) => ({ ...change, is_audited: tab === "Audit" }));
  void update(marked, stays ? currentView() : next, () => {
    place = { ...place, typed: "" };
    made.push({ changes, tab });
    remember();
  });
}

/**
 * Saves the changes that `changesOf` gives for the question, unless they would give a linked entity a second partner.
 * @type {(changesOf: (question: import("./question.js").Question) => Change[]) => void}
 */
function answer(changesOf) {
  const question = shownQuestion();
  const changes = question && !isBusy && !waiting ? changesOf(question) : [];
  if (!question || changes.length === 0) return;
  const displaced = state?.is_of_clusters || place.tab === "Audit" ? [] : displacedLinks(question, changes);
  if (displaced.length === 0) return save(changes);
  waiting = { changes, displaced };
  void draw(false);
}

/** @type {(at: number, decision: Decision | null) => void} */
const decide = (at, decision) =>
  answer(({ entity, candidates }) => (candidates[at] ? verdictOn(entity, candidates[at], decision) : []));

const acceptOnly = () =>
  answer((question) => {
    const accepted = question.candidates.filter((_, at) => (ticked.size > 0 ? ticked.has(at) : at === chosen));
    return accepted.length > 0 ? onlyThese(question, accepted) : [];
  });

const acceptNone = () => answer((question) => onlyThese(question, []));

/** A skip marks a pair that has no decision, and so never replaces one. */
const skip = () =>
  answer(({ entity, candidates }) => {
    const undecided = [...candidates.slice(Math.max(0, chosen)), ...candidates].find((own) => !decisionOn(own));
    return undecided ? verdictOn(entity, undecided, "skipped") : [];
  });

/** @type {(question: import("./question.js").Question) => import("./question.js").Member[]} */
const wholeCluster = ({ mates, candidates }) => [
  ...candidates.filter((candidate) => candidate.is_linked).flatMap((candidate) => [candidate, ...candidate.mates]),
  ...mates,
];

const leaveCluster = () => answer((question) => changesTo(question.entity, wholeCluster(question), "different"));

function undo() {
  const last = made.at(-1);
  const [entity, other] = last?.changes[0]?.ends ?? [];
  if (!last || isBusy) return;
  const changes = last.changes.map((change) => ({ ...change, was: change.now, now: change.was }));
  // What can never be undone is forgotten too, or it would bar the way to earlier decisions.
  const forget = () => {
    made.pop();
    remember();
  };
  const view = { entity, other, is_audit: last.tab === "Audit" };
  const goBack = () => {
    forget();
    place = { ...START, tab: last.tab, opened: ["Queue", "Audit"].includes(last.tab) ? null : view };
  };
  void update(changes, view, goBack, forget);
}

/** @type {(at: number) => void} */
function choose(at) {
  if (isBusy || waiting || !shownQuestion()?.candidates[at]) return;
  chosen = at;
  void draw(false);
}

/** @type {(at: number) => void} */
function tick(at) {
  if (isBusy || waiting || (shownQuestion()?.candidates.length ?? 0) < 2 || at < 0) return;
  if (!ticked.delete(at)) ticked.add(at);
  void draw(false);
}

/** @type {(label: string, graph: number | null, pick: (entity: Reference) => void) => Promise<HTMLElement>} */
function searchPanel(label, graph, pick) {
  /** @type {(text: string) => Promise<import("./review-panels.js").Hit[]>} */
  const find = (text) => {
    place = { ...place, typed: text };
    history.replaceState(place, "");
    const query = new URLSearchParams({ text, ...(graph === null ? {} : { graph: `${graph}` }) });
    return ask(`search?${query}`).catch((error) => complain("Not searched", error));
  };
  return finder(label, place.typed, state?.inputs ?? [], find, pick);
}

/** @type {(state: State) => Promise<HTMLElement[]>} */
async function panels(state) {
  const question = shownQuestion();
  const { inputs, is_of_clusters: isOfClusters } = state;
  const isAudit = place.tab === "Audit";
  if (question) {
    const setting = { inputs, isOfClusters, isAudit, chosen, ticked, choose, tick, decide, open: openEntity };
    const view = questionView(question, setting);
    if (isAudit) return [auditView(state), view];
    const graph = isOfClusters ? null : 1 - question.entity.graph;
    const search = await searchPanel("Search for it", graph, (other) => openEntity(question.entity, other));
    return [view, section("Is its partner not here?", search)];
  }
  if (place.tab === "Find")
    return [section("Find an entity", await searchPanel("Any of its names, or its IRI", null, openEntity))];
  if (place.tab === "Decisions")
    return [historyView(await ask("history").catch((error) => complain("Not shown", error)), inputs, openEntity)];
  return [isAudit ? auditView(state) : endOfQueue(state, () => openTab("Decisions"))];
}

/** @typedef {[title: string, key: string, act: () => void]} Action */

/**
 * What the bar offers now. A key does nothing else, but for those that aim at one candidate.
 * @returns {Action[]}
 */
function offeredActions() {
  if (waiting) {
    const { changes, displaced } = waiting;
    const cancel = () => {
      waiting = null;
      void draw(false);
    };
    return [
      ["Replace", "R", () => save([...changes, ...displaced])],
      ["Keep both", "B", () => save(changes)],
      ["Cancel", "C", cancel],
    ];
  }
  const question = shownQuestion();
  const count = question?.candidates.length ?? 0;
  const isAudit = place.tab === "Audit";
  const isInCluster = state?.is_of_clusters && question && wholeCluster(question).length > 0;
  /** @type {[Action, unknown][]} */
  const all = [
    [[ticked.size > 0 ? "Only the ticked ones" : "Only the chosen one", "O", acceptOnly], count > 0 && !isAudit],
    [["None of these", "N", acceptNone], count > 0 && !isAudit],
    [["Take it out of its cluster", "", leaveCluster], isInCluster && !isAudit],
    [["Skip", "K", skip], count > 0],
    [["Undo", "U", undo], made.length > 0],
    [["Next in the queue", "Q", () => openTab("Queue")], place.opened],
  ];
  return all.filter(([, isOffered]) => isOffered).map(([action]) => action);
}

/** @type {(displaced: Change[]) => HTMLElement} */
function replaceQuestion(displaced) {
  const links = displaced.flatMap(({ ends: [own, other] }) =>
    own && other ? ["“", nameOf(own.label), "” is linked to “", nameOf(other.label), "” already. "] : [],
  );
  return withAttributes(el("p.taken", ...links, "Does the new link replace that?"), { role: "alert" });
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
        { "aria-current": name === place.tab, "data-name": name },
      ),
    ),
  );
  actions.replaceChildren(
    waiting ? replaceQuestion(waiting.displaced) : "",
    ...offeredActions().map(([title, key, act]) =>
      withAttributes(button("button", act, title, key && el("kbd", key)), { "data-name": title }),
    ),
  );
  // In an audit, nothing may sway the verdict.
  content.replaceChildren(advice(state) && place.tab !== "Audit" ? el("p.taken", advice(state)) : "", ...drawn);
  if (isNew) scrollTo(0, 0);
  const kept = isNew
    ? null
    : [...document.querySelectorAll("[data-name]")].find((element) => element.getAttribute("data-name") === focused);
  const target = kept ?? content.querySelector(".question, input, select, button");
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}

/** @type {Record<string, () => void>} */
const CANDIDATE_KEYS = { s: () => decide(chosen, "same"), d: () => decide(chosen, "different"), t: () => tick(chosen) };

document.addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input[type=search], select");
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a layout with other letters, or with signs for digits, a key counts by its place.
  const key = (/^[a-z1-9]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  if (/^[1-9]$/.test(key)) choose(Number(key) - 1);
  else if (key) (CANDIDATE_KEYS[key] ?? offeredActions().find((action) => action[1].toLowerCase() === key)?.[2])?.();
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && shownQuestion() && chosen >= 0 && !waiting && ticked.size === 0)
    void update([], currentView());
});
addEventListener("popstate", (event) => goTo(event.state ?? START, false));
document.body.append(
  el("header", el("div", el("h1", "Review"), inputNames), tabs),
  el("main", el("div.bar-of-actions", actions, tally, problem), content),
);
goTo(history.state ?? START, false);
