// The report's list of links and of entities with none: filtered, searched, sorted and exported.

import { cardLegend, comparison, numbers } from "./cards.js";
import { button, choice, el, embedded, grouped, isolated, percent, searchBox, section, withAttributes } from "./dom.js";
import { entityLine, exportCsv, nameOf, pagedList } from "./lists.js";
import { folded, searchRank } from "./text.js";

/** @typedef {{name: string, classes: [name: string, counts: number[]][]}} Graph */
/** @typedef {[label: string, iri: string, kind: number, status: number, otherNames: string[], nearMiss: number | null]} EntityRow */
/** @typedef {[confidence: number, graph: number, entity: number, otherGraph: number, other: number, standing: number]} PairRow */
/** @typedef {[reason: import("./cards.js").Reason | null, card: import("./cards.js").Card | null]} Evidence */
/** @typedef {{graph: number, row: EntityRow}} Member */
/** @typedef {Record<string, [kind: string, label: string]>} Placements each source's broader or narrower term */
/**
 * A link, a cluster, or an entity with neither.
 * @typedef {object} Item
 * @property {number} status as in STATUSES
 * @property {Member[]} subjects both ends of a link, the members of a cluster, or the one entity
 * @property {number | null} pair the number of the link, of the cluster's weakest link, or of the entity's near miss
 * @property {number} confidence
 * @property {number[]} [joins] the links that hold a cluster together, weakest first
 * @property {string[]} [names] folded for search, once that is needed
 */

export const STATUSES = ["linked", "possible", "unlinked"];
/** A pair's standing is 0 for a near miss, 1 for a link that was found, and this for one that was given. */
const GIVEN = 2;
const entities = /** @type {EntityRow[][]} */ (embedded("entities"));
const pairs = /** @type {PairRow[]} */ (embedded("pairs"));
const collator = new Intl.Collator();

/** @type {Record<string, (a: Item, b: Item) => number>} */
const ORDERS = {
  "most doubtful first": (a, b) => Math.abs(a.confidence - 0.5) - Math.abs(b.confidence - 0.5),
  "surest first": (a, b) => b.confidence - a.confidence,
  "by name": (a, b) => collator.compare(a.subjects[0]?.row[0] ?? "", b.subjects[0]?.row[0] ?? ""),
};

/** @type {(pair: number | null) => Member[]} */
function membersOf(pair) {
  const row = pair === null ? undefined : pairs[pair];
  const ends = row ? [row.slice(1, 3), row.slice(3, 5)] : [];
  return ends.map(([graph = 0, at = 0]) => ({ graph, row: /** @type {EntityRow} */ (entities[graph]?.[at]) }));
}

/** @type {(pair: number) => number} */
const confidenceOf = (pair) => pairs[pair]?.[0] ?? 0;

/** @type {(pair: number) => Item} */
const linkItem = (pair) => ({ status: 0, subjects: membersOf(pair), pair, confidence: confidenceOf(pair) });

/** @type {(links: number[]) => Item[]} */
function clusterItems(links) {
  /** @type {Map<EntityRow, {subjects: Member[], joins: number[]}>} */
  const clusters = new Map();
  for (const pair of links) {
    const [small, large] = membersOf(pair)
      .map((member) => clusters.get(member.row) ?? { subjects: [member], joins: [] })
      .sort((a, b) => a.subjects.length - b.subjects.length);
    if (!small || !large) continue;
    large.subjects.push(...small.subjects);
    large.joins.push(...small.joins, pair);
    for (const { row } of [...large.subjects.slice(0, 1), ...small.subjects]) clusters.set(row, large);
  }
  return [...new Set(clusters.values())].map(({ subjects, joins }) => {
    joins.sort((a, b) => confidenceOf(a) - confidenceOf(b));
    return { ...linkItem(joins[0] ?? 0), subjects, joins };
  });
}

/**
 * Every entity is in some item. One whose links are all below the `cutOff` is possible, with the best of them.
 * @type {(cutOff: number, isOfClusters: boolean) => Item[]}
 */
function allItems(cutOff, isOfClusters) {
  const links = pairs.flatMap(([, , , , , standing], pair) => (standing > 0 ? [pair] : []));
  /** @type {(pair: number) => boolean} */
  const stays = (pair) => confidenceOf(pair) > cutOff || pairs[pair]?.[5] === GIVEN;
  const kept = links.filter(stays);
  const items = isOfClusters ? clusterItems(kept) : kept.map(linkItem);
  const listed = new Set(items.flatMap(({ subjects }) => subjects.map(({ row }) => row)));
  for (const pair of links.filter((pair) => !stays(pair)).sort((a, b) => confidenceOf(b) - confidenceOf(a))) {
    for (const member of membersOf(pair).filter(({ row }) => !listed.has(row))) {
      listed.add(member.row);
      items.push({ ...linkItem(pair), status: 1, subjects: [member] });
    }
  }
  entities.forEach((rows, graph) => {
    for (const row of rows.filter(([, , , status]) => status > 0))
      items.push({ status: row[3], subjects: [{ graph, row }], pair: row[5], confidence: confidenceOf(row[5] ?? -1) });
  });
  return items;
}

/**
 * An item's entity, and then its partner or its nearest candidate.
 * @type {(item: Item) => Member[]}
 */
const shownMembers = ({ subjects, pair }) =>
  subjects.length > 1 ? subjects : [...subjects, ...membersOf(pair).filter(({ row }) => row !== subjects[0]?.row)];

/** @type {(item: Item) => string[]} */
const namesOf = (item) =>
  (item.names ??= item.subjects.flatMap(({ row: [label, iri, , , others] }) => [label, iri, ...others].map(folded)));

export class ReportList {
  /** @type {Map<number, Evidence[]>} */
  #blocks = new Map();
  /** @type {Item[]} */
  #items;
  /** @type {Item[]} */
  #shown = [];
  #results = el("div");
  #count = withAttributes(el("p.faint"), { role: "status" });

  /**
   * @param {Graph[]} graphs
   * @param {number} block how many pairs share one element of evidence
   * @param {Placements} placements
   * @param {boolean} isOfClusters
   */
  constructor(graphs, block, placements, isOfClusters) {
    this.placements = placements;
    this.isOfClusters = isOfClusters;
    this.#items = allItems(0, isOfClusters);
    const update = () => this.#update();
    /** @type {(graph: Graph, number: number) => [string, string][]} */
    const classesOf = ({ name, classes }, number) => [
      [`${number}`, `all of ${name}`],
      ...classes.map(([kind], at) => /** @type {[string, string]} */ ([`${number} ${at}`, `${kind} in ${name}`])),
    ];
    this.graphs = graphs;
    this.block = block;
    this.search = searchBox("Search every name", update);
    this.status = choice(
      "Show",
      [["", "everything"], ...STATUSES.map((name, at) => /** @type {[string, string]} */ ([`${at}`, name]))],
      update,
    );
    this.kind = choice("Class", [["", "all"], ...graphs.flatMap(classesOf)], update);
    this.order = choice(
      "Sort",
      Object.keys(ORDERS).map((name) => [name, name]),
      update,
    );
    const save = button("button", () => this.#export(), "Export as CSV");
    const controls = el("div.controls", this.search.field, this.status.field, this.kind.field, this.order.field, save);
    this.element = section(
      `${isOfClusters ? "Clusters" : "Links"}, and what found none`,
      controls,
      this.#count,
      this.#results,
    );
    update();
  }

  /** @type {(graph: number, kind: number, status: number) => void} */
  show(graph, kind, status) {
    this.search.input.value = "";
    this.status.input.value = `${status}`;
    this.kind.input.value = `${graph} ${kind}`;
    this.#update();
    this.element.scrollIntoView();
    this.status.input.focus({ preventScroll: true });
  }

  /** @type {(confidence: number) => void} */
  cutOff(confidence) {
    this.#items = allItems(confidence, this.isOfClusters);
    this.#update();
  }

  #update() {
    const [graph, kind] = this.kind.input.value.split(" ").filter(Boolean).map(Number);
    const status = this.status.input.value;
    const sought = folded(this.search.input.value.trim());
    /** @type {(member: Member) => boolean} */
    const isOfClass = (member) => member.graph === (graph ?? member.graph) && member.row[2] === (kind ?? member.row[2]);
    /** @type {(item: Item) => boolean} */
    const isChosen = (item) => (status === "" || item.status === Number(status)) && item.subjects.some(isOfClass);
    const order = ORDERS[this.order.input.value] ?? (() => 0);
    const ranked = this.#items.filter(isChosen).flatMap((item) => {
      const rank = sought ? searchRank(namesOf(item), sought) : 0;
      return rank === null ? [] : [{ item, rank }];
    });
    ranked.sort((a, b) => a.rank - b.rank || order(a.item, b.item));
    this.#shown = ranked.map(({ item }) => item);
    const links = this.#shown.filter((item) => item.status === 0).length;
    this.#count.textContent = `${this.isOfClusters ? "Clusters" : "Links"}: ${grouped(links)}. Entities with none: ${grouped(this.#shown.length - links)}.`;
    this.#results.replaceChildren(pagedList(this.#shown, (item) => this.#view(item)));
  }

  /** @type {(pair: number | null) => Evidence} */
  #evidence(pair) {
    if (pair === null) return [null, null];
    const block = Math.floor(pair / this.block);
    if (!this.#blocks.has(block)) this.#blocks.set(block, /** @type {Evidence[]} */ (embedded(`evidence-${block}`)));
    return this.#blocks.get(block)?.[pair % this.block] ?? [null, null];
  }

  /** @type {(member: Member) => string} */
  #className({ graph, row }) {
    return this.graphs[graph]?.classes[row[2]]?.[0] ?? "";
  }

  /** @type {(member: Member) => HTMLElement} */
  #line(member) {
    const where = [
      this.#className(member).replace("(no class)", ""),
      this.graphs.length > 1 ? this.graphs[member.graph]?.name : "",
    ];
    return entityLine(member.row[0], where.filter(Boolean).join(" in "), member.row[1]);
  }

  /** @type {(item: Item) => HTMLElement} */
  #clusterView({ subjects, joins = [], pair, confidence }) {
    const labels = [...new Set(subjects.map(({ row }) => row[0]))];
    const state = el("span", el("span.chip.linked", `${grouped(subjects.length)} linked`), " ", percent(confidence));
    const names = labels.slice(0, 2).map((label) => el("span.entity", nameOf(label, labels)));
    const weakest = this.#evidence(pair)[0]?.[0];
    const sentence = weakest
      ? el("span.sentence", joins.length > 1 ? "Its weakest link: " : "", isolated(weakest))
      : "";
    const details = el("details.item.cluster", el("summary.item-head", state, ...names, sentence));
    const open = () =>
      details.append(
        el(
          "div.opened",
          el("h3", "Members"),
          pagedList(subjects, (member) => this.#line(member)),
          el("h3", "The links that hold it together, weakest first"),
          pagedList(joins, (join) => this.#view(linkItem(join))),
        ),
      );
    details.addEventListener("toggle", open, { once: true });
    return details;
  }

  /** @type {(item: Item) => string} */
  #placement({ subjects: [own], status }) {
    const [kind, label] = (status > 0 && own?.graph === 0 && this.placements[own.row[1]]) || [];
    return kind ? ` Written with the ${kind} term “${label}”.` : "";
  }

  /** @type {(item: Item) => HTMLElement} */
  #view(item) {
    if (item.joins) return this.#clusterView(item);
    const [reason, card] = this.#evidence(item.pair);
    const [own, other] = shownMembers(item).map((member) => this.#line(member));
    const isGiven = pairs[item.pair ?? -1]?.[5] === GIVEN;
    const state = el(
      "span",
      el(`span.chip.${STATUSES[item.status]}`, STATUSES[item.status] ?? ""),
      " ",
      other ? (isGiven ? "given" : percent(item.confidence)) : "",
    );
    if (!own || !other)
      return el(
        "div.item",
        el(
          "div.item-head",
          state,
          own ?? "",
          el("span.faint", isolated(this.#placement(item) || "Nothing came near.")),
        ),
      );
    if (item.status > 0) other.prepend(el("span.faint", "nearest: "));
    const isCut = item.status > 0 && Boolean(pairs[item.pair ?? -1]?.[5]);
    const ending = isCut ? "Linked, but below the cut-off." : reason?.[1];
    const verdict = (item.status > 0 || isGiven ? ` ${ending}` : "") + this.#placement(item);
    const sentence = el("span.sentence", isolated(reason ? reason[0] + verdict : "This method gives no reasons."));
    const details = el(
      item.status === 0 ? "details.item.link" : "details.item",
      el("summary.item-head", state, own, other, sentence),
    );
    const heads = () => membersOf(item.pair).map((member) => this.#line(member));
    const elsewhere = el(
      "p",
      "This page has the records of the 2,000 most doubtful pairs only. For these two, run ",
      el("code", "sameas explain"),
      " with the same inputs and the two IRIs above.",
    );
    const open = () =>
      details.append(
        el(
          "div.opened",
          ...(card ? [comparison(heads(), [card]), cardLegend()] : [elsewhere]),
          reason ? numbers(reason) : "",
        ),
      );
    details.addEventListener("toggle", open, { once: true });
    return details;
  }

  #export() {
    /** @type {(member: Member | undefined) => string[]} */
    const cells = (member) =>
      member
        ? [member.row[1], member.row[0], this.#className(member), this.graphs[member.graph]?.name ?? ""]
        : ["", "", "", ""];
    /** @type {(item: Item, number: number) => (string | number)[]} */
    const row = (item, number) => {
      const [own, other] = shownMembers(item);
      return [
        ...(this.isOfClusters ? [number + 1] : []),
        STATUSES[item.status] ?? "",
        other ? item.confidence : "",
        ...cells(own),
        ...cells(other),
        this.#evidence(item.pair)[0]?.[0] ?? "",
      ];
    };
    const rows = this.#shown.flatMap((item, number) =>
      (item.joins?.map(linkItem) ?? [item]).map((own) => row(own, number)),
    );
    const columns = ["iri", "label", "class", "input"];
    exportCsv("sameas-report.csv", [
      [
        ...(this.isOfClusters ? ["cluster"] : []),
        "status",
        "confidence",
        ...columns,
        ...columns.map((name) => `other_${name}`),
        "reason",
      ],
      ...rows,
    ]);
  }
}
