import { el, evidenceTable, grouped, percent } from "./dom.js";

/** @typedef {{text: string, is_shared: boolean}} Value */
/** @typedef {{iri: string, label: string, class: string | null}} Entity */
/** @typedef {{entities: [Entity, Entity], rows: {properties: [string, string], values: [Value[], Value[]]}[]}} Card */
/** @typedef {{card: Card, confidence: number, evidence: import("./dom.js").Evidence}} Question */
/** @typedef {{question: Question | null, decided: number, doubtful: number, links: number, can_undo: boolean}} State */

/** @type {[action: string, title: string, key: string][]} */
const ACTIONS = [
  ["same", "Same", "s"],
  ["different", "Different", "d"],
  ["skip", "Skip", "k"],
  ["undo", "Undo", "u"],
];

/** @type {State | undefined} */
let state;
let isBusy = false;
const [tally, problem, view] = [el("span.faint"), el("p.error"), el("div")];
problem.role = "alert";
const buttons = ACTIONS.map(([action, title, key]) => {
  const button = el("button", title, el("kbd", key));
  button.addEventListener("click", () => act(action));
  return button;
});

/** @type {(action: string) => boolean} */
const isPossible = (action) => !isBusy && Boolean(action === "undo" ? state?.can_undo : state?.question);

/** @type {(word: string) => string} */
const plain = (word) => word.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** @type {(text: string) => string[]} every second piece is a word */
const pieces = (text) => text.split(/([\p{L}\p{M}\p{N}]+)/u);

/**
 * Marks the words that the other side's values lack.
 * @type {(value: Value, others: Value[]) => HTMLElement}
 */
function valueLine({ text, is_shared: isShared }, others) {
  if (isShared) return el("div.value.shared", text);
  const known = new Set(others.flatMap((other) => pieces(other.text).map(plain)));
  /** @type {(piece: string, at: number) => Node | string} */
  const marked = (piece, at) => (at % 2 === 1 && others.length > 0 && !known.has(plain(piece)) ? el("mark", piece) : piece);
  return el("div.value", ...pieces(text).map(marked));
}

/** @type {(question: Question) => HTMLElement[]} */
function questionView({ card, confidence, evidence }) {
  const heads = card.entities.map((entity) =>
    el("th", entity.label, el("span.faint", entity.class ? ` · ${entity.class}` : ""), el("small", entity.iri)),
  );
  /** @type {(property: string, own: Value[], others: Value[]) => HTMLElement} */
  const cell = (property, own, others) => el("td", el("small", property), ...own.map((value) => valueLine(value, others)));
  const rows = card.rows.map(({ properties, values: [source, target] }) =>
    el("tr", cell(properties[0], source, target), cell(properties[1], target, source)),
  );
  return [
    el("section", el("table.card", el("tr", ...heads), ...rows)),
    el("section", el("details", el("summary", `Why the matcher gives this ${percent(confidence)}`), evidenceTable(evidence))),
  ];
}

function render() {
  ACTIONS.forEach(([action], at) => {
    buttons[at]?.toggleAttribute("disabled", !isPossible(action));
  });
  if (!state || isBusy) return;
  tally.textContent = `${grouped(state.decided)} decided · ${grouped(state.doubtful)} doubtful · ${grouped(state.links)} links`;
  const done = el("section", "Nothing is left to decide. Give the decisions to ", el("code", "sameas link --seeds"), ".");
  view.replaceChildren(...(state.question ? questionView(state.question) : [done]));
}

/** @type {(path: string, options?: RequestInit) => Promise<void>} */
async function request(path, options) {
  isBusy = true;
  render();
  try {
    const response = await fetch(path, options);
    if (!response.ok) throw new Error(await response.text());
    state = await response.json();
    problem.textContent = "";
  } catch (error) {
    problem.textContent = `Not saved: ${error instanceof Error ? error.message : error}`;
  }
  isBusy = false;
  render();
}

/** @type {(action: string) => void} */
function act(action) {
  if (!isPossible(action)) return;
  const [source, target] = state?.question?.card.entities.map((entity) => entity.iri) ?? ["", ""];
  const body = JSON.stringify({ action, source, target });
  void request("decide", { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

document.addEventListener("keydown", (event) => {
  const action = ACTIONS.find(([, , key]) => key === event.key.toLowerCase())?.[0];
  if (action && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey) act(action);
});
document.body.append(
  el("h1", "Are these the same?"),
  el("p.faint", el("span.shared", "Green"), " is shared. ", el("mark", "Amber"), " differs. Each decision is saved at once."),
  el("section.actions", ...buttons, tally),
  problem,
  view,
);
void request("state");
