// What an answer in the review changes, and what it leaves alone.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Lab, act, click, find, personName, pick, press, question, tally } from "./testing.js";

const alert = (page) => page.getByRole("alert").last().innerText();
const lastPart = (iri) => iri.trim().split(/[:/]/).at(-1);

/** For each pair in the file, by the last parts of its IRIs, what was decided. */
function decided(lab) {
  const verdict = (cells) => (cells[3] ? "different" : cells[2].includes("seeAlso") ? "skipped" : "same");
  const rows = lab.decisions().map((row) => row.split("\t"));
  return new Map(rows.map((cells) => [[cells[0], cells[4]].map(lastPart).join(" "), verdict(cells)]));
}

/** A lab with sixty people, and these names: once in the source, and `count` times in the target. */
function withNamesakes(context, names, count) {
  const namesakes = (name) => Array.from({ length: count }, (_, at) => `a :Person ; :name "${name}" ; :note "n${at}"`);
  return new Lab(context).people([names.map((name) => `a :Person ; :name "${name}"`), names.flatMap(namesakes)]);
}

/** A lab whose graph has forty people twice, and a few more records of the first: `size` in all. */
function withClusters(context, size, more = []) {
  const person = (number, copy) =>
    `:name "${personName(number)}" ; :born "19${10 + number}-03-${10 + (number % 17)}" ; :copy ${copy}`;
  const pairs = Array.from({ length: 80 }, (_, at) => person(at % 40, at % 40 && at));
  // A name that is ten times as common as any other would be a placeholder. So four more people have six records.
  const sixes = Array.from({ length: size > 9 ? 16 : 0 }, (_, at) => person(1 + (at % 4), 200 + at));
  return new Lab(context).graph("a", [
    ...sixes,
    ...pairs,
    ...Array.from({ length: size - 2 }, () => person(0, 0)),
    ...more,
  ]);
}

const opened = async (lab, line) => lab.open((await lab.review(line)).url);

test("no random key changes a decision that it was not aimed at", async (context) => {
  const lab = withNamesakes(
    context,
    Array.from({ length: 40 }, (_, at) => personName(200 + at)),
    3,
  );
  const page = await opened(lab);
  let seed = 27;
  const draw = (keys) => keys[(seed = (seed * 48271) % 2147483647) % keys.length];
  const earlier = [];
  let [pointedAt, changing] = [new Set(), 0];
  for (let step = 0; step < 250; step += 1) {
    const iris = (await page.locator("thead .entity small").allInnerTexts()).map(lastPart);
    const shown = iris.slice(1).map((other) => `${iris[0]} ${other}`);
    const [key, before] = [draw("ssddonkuu123tbcx"), decided(lab)];
    const chosen =
      shown[
        await page.locator(".chooser button").evaluateAll((all) => all.findIndex((own) => own.ariaPressed === "true"))
      ];
    await page.keyboard.press(key);
    await page.locator('body[aria-busy="false"]').waitFor();
    const after = decided(lab);
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (pair) => before.get(pair) !== after.get(pair),
    );
    if ("123".includes(key)) pointedAt.add(shown[key - 1]);
    if (changed.length === 0) continue;
    changing += 1;
    if (key === "u") {
      const undone = earlier.pop();
      assert.deepEqual(new Map([...after].sort()), new Map([...undone.before].sort()));
      pointedAt = new Set(changed);
      continue;
    }
    assert.ok("sdonkb".includes(key), key);
    for (const pair of changed) {
      assert.ok("sd".includes(key) ? pair === chosen : shown.includes(pair), `${key} changed ${pair}`);
      const hadVerdict = ["same", "different"].includes(before.get(pair));
      assert.ok(!hadVerdict || (pointedAt.has(pair) && !"nk".includes(key)), `${key} overruled ${pair}`);
    }
    earlier.push({ before });
    pointedAt = new Set();
  }
  assert.ok(changing > 80, `${changing}`);
});

test("one action accepts several candidates and rules out the rest", async (context) => {
  const lab = withNamesakes(context, ["Ada Quill"], 3);
  const page = await opened(lab, "a.ttl b.ttl --model none");
  await find(page, "Ada Quill");
  for (const key of "1t3t") await page.keyboard.press(key);
  await click(page, "Only the ticked ones");
  assert.deepEqual([...decided(lab).values()].sort(), ["different", "same", "same"]);
});

test("a second partner replaces the first, or joins it, as the person says", async (context) => {
  const lab = new Lab(context).people([[], ['a :Person ; :name "The Other One"']]);
  const page = await opened(lab, "a.ttl b.ttl --model none");
  const links = async () => Number((await tally(page)).match(/(\d+) links/)[1]);
  const before = await links();
  await find(page, personName(7));
  await pick(page, "the other one");
  await page.keyboard.press("s");
  await page.getByText(/is linked to .* already\. Does the new link replace that\?/).waitFor();
  assert.equal(lab.decisions().length, 0);
  await press(page, "r");
  assert.deepEqual([[...decided(lab).values()].sort(), await links()], [["different", "same"], before]);
  await press(page, "u");
  await page.keyboard.press("s");
  await press(page, "b");
  assert.deepEqual([...decided(lab).values()], ["same"]);
});

test("an audited link that is taken back and restored stays in the audit", async (context) => {
  const lab = new Lab(context).people();
  const page = await opened(lab);
  await click(page, "Audit");
  await press(page, "s");
  const audited = lab.decisions();
  await click(page, "Decisions");
  await click(page, /\(audit\)/);
  await click(page, "Take back");
  await press(page, "u");
  assert.deepEqual(lab.decisions(), audited);
});

test("the audit of clusters draws from all the pairs that are written", async (context) => {
  // 1,225 of the 1,320 pairs are in one cluster, but only 49 of the 104 links that hold the clusters together.
  const lab = withClusters(context, 50);
  const page = await opened(lab, "a.ttl --model none");
  assert.match(await tally(page), /1,320 links/);
  await click(page, "Audit");
  for (let number = 0; number < 30; number += 1) await press(page, "d");
  assert.ok(lab.decisions().filter((row) => row.includes(personName(0))).length >= 24);
});

test("leaving a cluster of fifty is one decision, which one action takes back", async (context) => {
  const lab = withClusters(context, 50);
  const page = await opened(lab, "a.ttl --model none");
  await find(page, personName(0));
  assert.equal(await page.locator(".members li").count(), 49);
  await click(page, "Take it out of its cluster");
  assert.match(await tally(page), /^1 decided/);
  assert.equal(
    JSON.parse(lab.run("dedupe a.ttl --model none --seeds d.sssom.tsv -o l.tsv --json")).clusters.largest,
    49,
  );
  await click(page, "Decisions");
  assert.equal(await page.locator("button.row").count(), 1);
  await click(page, /and 48 more of its cluster/);
  await click(page, "Take back");
  assert.deepEqual(lab.decisions(), []);
});

test("none of these, on a doubtful member, leaves the sure ones together", async (context) => {
  const lab = withClusters(context, 6, [`:name "${personName(0)}"`, `:name "${personName(0)}" ; :born "1870-01-01"`]);
  const page = await opened(lab, "a.ttl --model none");
  assert.match(await question(page), new RegExp(personName(0)));
  await press(page, "n");
  assert.ok(lab.decisions().length > 0);
  assert.equal(
    JSON.parse(lab.run("dedupe a.ttl --model none --seeds d.sssom.tsv -o l.tsv --json")).clusters.largest,
    6,
  );
});

test("a decision that others or a seed contradict is refused, and the conflict is named", async (context) => {
  const lab = withClusters(
    context,
    2,
    ["Ada Quill", "Bo Reed", "Cy Stone"].map((name) => `:name "${name}"`),
  );
  const page = await opened(lab, "a.ttl --model none");
  for (const [own, other, key] of [
    ["Ada Quill", "Bo Reed", "d"],
    ["Cy Stone", "Ada Quill", "s"],
    ["Cy Stone", "Bo Reed", "s"],
  ]) {
    await find(page, own);
    await pick(page, other);
    await press(page, key);
  }
  assert.match(
    await alert(page),
    /^Not saved: it was decided that “(Ada Quill|Bo Reed)” and “(Ada Quill|Bo Reed)” differ/,
  );
  assert.equal(lab.decisions().length, 2);

  const banned = new Lab(context).people();
  banned.write("bans.tsv", "http://example.org/a/e1-0\thttp://example.org/b/e1f4-0\t!=\n");
  const other = await opened(banned, "a.ttl b.ttl --model none --seeds bans.tsv");
  await find(other, "http://example.org/a/e1-0");
  await pick(other, "http://example.org/b/e1f4-0");
  await press(other, "s");
  assert.match(await alert(other), /a seed says that .* differ/);
});

test("the place and the search survive Back and a reload, and a file that was moved is named", async (context) => {
  const lab = new Lab(context).people([['a :Town ; :name "Łódź"'], ['a :Town ; :name "Litzmannstadt"']]);
  const page = await opened(lab);
  await find(page, "lodz");
  await pick(page, "litzmann");
  await act(page, () => page.reload());
  assert.match(await question(page), /Is this the same as “Łódź”/);
  await act(page, () => page.goBack());
  assert.deepEqual(
    [await question(page), await page.getByRole("searchbox").inputValue()],
    ["Nothing was proposed for “Łódź”", "litzmann"],
  );
  await click(page, "Next in the queue");
  await press(page, "s");
  renameSync(join(lab.folder, "d.sssom.tsv"), join(lab.folder, "moved.sssom.tsv"));
  await act(page, () => page.reload());
  assert.match(`${await tally(page)} ${await alert(page)}`, /^1 decided.*d\.sssom\.tsv was moved or deleted/);
  await press(page, "s");
  assert.equal(lab.decisions().length, 2);
});

test("nine rivals, a very long title and a name in Hebrew are readable", async (context) => {
  const long = Array.from({ length: 200 }, (_, at) => personName(300 + at)).join(" ");
  const titles = Array.from({ length: 9 }, (_, at) => `a :Person ; :name "${long} ${personName(700 + at)}"`);
  const lab = new Lab(context).people([
    [
      'a :Person ; :name "Ada Quill"',
      `a :Person ; :name "${long}"`,
      'a :Person ; :name "דוד \u202eלוי 1" ; :born 1850',
    ],
    [
      ...Array.from({ length: 9 }, (_, at) => `a :Person ; :name "Ada Quill" ; :note "n${at}"`),
      ...titles,
      'a :Person ; :name "דוד לוי 2" ; :born 1850',
    ],
  ]);
  const page = await opened(lab);
  await page.setViewportSize({ width: 1280, height: 800 });
  const isOnScreen = (all) =>
    all.map((own) => own.getBoundingClientRect()).every((box) => box.bottom <= 800 && box.right <= 1280);
  await find(page, "Ada Quill");
  assert.equal(await page.locator(".chooser button").count(), 9);
  assert.ok(await page.locator(".chooser button, th.chosen .verdicts").evaluateAll(isOnScreen));

  await find(page, long.slice(0, 60));
  await pick(page, personName(700));
  assert.ok(await page.locator(".chooser button, th.chosen .verdicts").evaluateAll(isOnScreen));
  const names = await page.locator(".chooser button > span:first-child bdi").allInnerTexts();
  assert.equal(new Set(names).size, names.length);

  await find(page, "לוי 1");
  await pick(page, "לוי 2");
  assert.match(
    await page.locator(".candidate .sentence").first().textContent(),
    /\(\u2068דוד לוי 1\u2069 \/ \u2068דוד לוי 2\u2069\)/,
  );
});
