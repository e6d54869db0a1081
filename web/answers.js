// Which pairs an answer to a question changes. The server saves them all, or none.

/** @typedef {import("./question.js").Candidate} Candidate */
/** @typedef {import("./question.js").Decision} Decision */
/** @typedef {import("./question.js").Entity} Entity */
/** @typedef {import("./question.js").Member} Member */
/** @typedef {import("./question.js").Question} Question */
/** @typedef {{ends: Entity[], was: Decision | null, now: Decision | null}} Change */

/** @type {(entity: Entity, members: Member[], now: Decision | null) => Change[]} */
export const changesTo = (entity, members, now) =>
  members
    .filter(({ decision }) => decision !== now)
    .map((member) => ({ ends: [entity, member.entity], was: member.decision, now }));

/**
 * What was decided on a candidate, or on any member of the cluster that it stands for.
 * @type {(candidate: Candidate) => Decision | null}
 */
export function decisionOn(candidate) {
  const made = [candidate, ...candidate.mates].map(({ decision }) => decision);
  return /** @type {Decision[]} */ (["same", "different", "skipped"]).find((one) => made.includes(one)) ?? null;
}

/** @type {(candidate: Candidate) => boolean} */
export const isOpen = (candidate) => [null, "skipped"].includes(decisionOn(candidate));

/** @type {(entity: Entity, candidate: Candidate, now: Decision | null) => Change[]} */
export function verdictOn(entity, candidate, now) {
  /** @type {(decision: Decision) => Member[]} */
  const matesWith = (decision) => candidate.mates.filter((mate) => mate.decision === decision);
  const own = changesTo(entity, [candidate], now);
  if (now === "same") return [...own, ...changesTo(entity, matesWith("different"), null)];
  // One ban keeps two clusters apart. To leave a cluster takes one for each member, or that member might leave instead.
  if (now === "different" && !candidate.is_linked) return [...own, ...changesTo(entity, matesWith("same"), null)];
  return now === "skipped" ? own : [...own, ...changesTo(entity, candidate.mates, now)];
}

/**
 * These candidates are the same as the entity, and no other is. A "same" that was given before stays.
 * @type {(question: Question, accepted: Candidate[]) => Change[]}
 */
export function onlyThese({ entity, candidates }, accepted) {
  const rivals = candidates.filter((candidate) => !accepted.includes(candidate) && isOpen(candidate));
  return [
    ...accepted.flatMap((candidate) => verdictOn(entity, candidate, "same")),
    ...rivals.flatMap((rival) => verdictOn(entity, rival, "different")),
  ];
}

/**
 * The changes that would end the links which the `changes` leave beside a new one, on either of its two ends.
 * @type {(question: Question, changes: Change[]) => Change[]}
 */
export function displacedLinks({ entity, candidates }, changes) {
  /** @type {(candidate: Candidate) => Decision | null | undefined} */
  const newDecision = (candidate) => changes.find(({ ends }) => ends[1] === candidate.entity)?.now;
  const added = candidates.filter((candidate) => !candidate.is_linked && newDecision(candidate) === "same");
  const staying = candidates.filter((candidate) => candidate.is_linked && newDecision(candidate) === undefined);
  return [
    ...changesTo(entity, added.length > 0 ? staying : [], "different"),
    ...added.flatMap((candidate) => changesTo(candidate.entity, candidate.linked_to, "different")),
  ];
}
