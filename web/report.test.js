// The report and the profile in headless Chromium.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { text as readAll } from "node:stream/consumers";
import { test } from "node:test";
import { LONG_WORD, Lab, MARKUP, assertAccessible, personName } from "./testing.js";

const LINK = "link a.ttl b.ttl --model none --cardinality 1:1";
const PLANTED = [
  [
    'a :Town ; :name "Łódź Voivodeship"',
    'a :Town ; :name "Łódź" ; :alias "Lodsch"',
    'a :Person ; :name "Anna Senior" ; :born 1850',
    'a :Person ; :name "=Quirin Zwack" ; :born 1790',
    `a :Person ; :name "${LONG_WORD} ${MARKUP}" ; :born 1801`,
  ],
  ['a :Person ; :name "Anna Senior" ; :born 1950', `a :Person ; :name "${LONG_WORD} ${MARKUP}" ; :born 1801`],
];

const items = (page) => page.locator(".item").allInnerTexts();

async function search(page, text) {
  await page.getByRole("searchbox").fill(text);
  return items(page);
}

test("it names its inputs, and lists the linked, possible and unlinked of each class", async (context) => {
  const page = await new Lab(context).people(PLANTED).written(LINK);
  assert.match(await page.locator("h1").innerText(), /a\.ttl.* and .*b\.ttl/);
  const counts = await page
    .locator("section", { has: page.getByRole("heading", { name: "a.ttl", exact: true }) })
    .locator("td")
    .allInnerTexts();
  assert.deepEqual(counts, ["Person", "61", "5", "1", "Town", "0", "0", "2"]);
  await page.getByRole("button", { name: "5 possible: Person in a.ttl" }).click();
  const possible = await items(page);
  const count = (pattern) => possible.filter((item) => pattern.test(item)).length;
  assert.deepEqual(
    [count(/fits as well/), count(/Same name\. Different birth date \(1850 \/ 1950\)\. Not linked/)],
    [4, 1],
  );
  await page.getByRole("button", { name: "1 unlinked: Person in a.ttl" }).click();

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Export" }).click(),
  ]);
  const rows = (await readAll(await download.createReadStream())).trim().split("\r\n");
  assert.ok(rows.length === 2 && rows[1].includes(`"'=Quirin Zwack","Person","a.ttl"`), rows[1]);

  await page.getByLabel("Class").selectOption({ label: "Town in a.ttl" });
  await page.getByLabel("Sort").selectOption("by name");
  assert.deepEqual(
    (await items(page)).map((item) => item.includes("Voivodeship")),
    [false, true],
  );
});

test("search covers every name on both sides, folds accents, and puts exact hits first", async (context) => {
  const page = await new Lab(context).people(PLANTED).written(LINK);
  await page.getByLabel("Sort").selectOption("surest first");
  assert.deepEqual(
    (await search(page, "Lodz")).map((item) => item.includes("Voivodeship")),
    [false, true],
  );
  assert.equal((await search(page, "lodsch")).length, 1);
  assert.equal((await search(page, "anna senior")).length, 2);
  assert.equal((await search(page, personName(3).split(" ").reverse().join(", "))).length, 1);
});

test("a link opens into its records and numbers that add up", async (context) => {
  const lab = new Lab(context).example("library.ttl").example("bibliotheque.ttl");
  const page = await lab.written("link library.ttl bibliotheque.ttl --model none");
  await search(page, "miserables");
  const link = page.locator(".link");
  assert.equal(await link.count(), 1);
  assert.match(await link.locator(".sentence").innerText(), /^Same name/);
  await link.locator("summary").click();
  assert.match(await link.locator(".card").innerText(), /Les Misérables[^]*Victor Hugo/);
  await link.getByText("The numbers").click();
  const confidence = (await link.locator("summary").first().innerText()).match(/[\d.]+%/)[0];
  assert.match(await link.locator(".sum").innerText(), new RegExp(`^\\+.*which is (over )?${confidence}`));
});

test("a cut-off shows the links that stay, and charts have values, axes and legends", async (context) => {
  const lab = new Lab(context).example("library.ttl").example("bibliotheque.ttl");
  const line = "link library.ttl bibliotheque.ttl --model none";
  const page = await lab.written(line);
  const { links, estimated_precision: precision } = JSON.parse(
    lab.run(`${line} --min-confidence 0.98 -o l.tsv --json`),
  );
  await page.getByLabel("Cut-off").fill("98");
  const [, kept, all, expected] = (await page.getByText(/^Above 98%/).innerText())
    .match(/(\d+) of (\d+) links stay\. Expect ([\d.]+)%/)
    .map(Number);
  assert.ok(kept === links && all > kept && Math.abs(expected - 100 * precision) <= 0.5);
  assert.equal(await page.locator(".link").count(), links);
  const weights = page.locator("section", { hasText: "What agreeing and differing is worth" });
  assert.match(await weights.locator(".legend").innerText(), /when they agree\s+when they differ/);
  assert.match(await weights.locator(".chart-row", { hasText: /^name/ }).innerText(), /\+\d[^]*−\d/);
  for (const chart of await page.locator(".chart").all()) assert.ok((await chart.locator(".axis > span").count()) >= 2);
});

test("counts that differ say why", async (context) => {
  const lab = new Lab(context).people([[":knows <urn:both>"], [":knows <urn:both>"]]);
  lab.write(
    "seeds.tsv",
    "http://example.org/a/e1-0\thttp://example.org/b/e1f4-0\nhttp://example.org/a/gone\thttp://example.org/b/gone\n",
  );
  const notes = await (await lab.written(`${LINK} --seeds seeds.tsv`)).locator(".facts + ul").innerText();
  assert.match(notes, /not both in the inputs.*: 1\.\n.*both inputs use.*: 1\./);
});

test("the report is accessible, also with markup and a long word", async (context) => {
  const page = await new Lab(context).people(PLANTED).written(LINK);
  await search(page, "rindfleisch");
  await page.locator(".link summary").click();
  await page.getByText("The numbers").click();
  assert.ok((await page.locator(".card").innerText()).includes(MARKUP));
  await assertAccessible(page);
});

test("the reports of a sheet and of clusters name their inputs", async (context) => {
  const lab = new Lab(context).people().example("loans.csv").example("library.ttl");
  const sheet = await lab.written("match loans.csv library.ttl --column author --model none");
  assert.match((await search(sheet, "melville"))[0], /loans\.csv[^]*library\.ttl[^]*Same name/);
  const clusters = await lab.written("cluster a.ttl b.ttl library.ttl --model none");
  assert.match(await clusters.locator("h1").innerText(), /^Clusters across .*a\.ttl.*b\.ttl.*library\.ttl/);
  assert.match((await search(clusters, personName(3)))[0], /linked[^]*Same name/);
});

test("the profile names its inputs, lists who has a partner, and has its plots", async (context) => {
  const lab = new Lab(context).people(PLANTED);
  lab.run(`${LINK} -o reference.tsv`);
  const page = await lab.written("profile a.ttl b.ttl --model none --reference reference.tsv");
  assert.equal(await page.locator("h1").innerText(), "Profile of a.ttl and b.ttl");
  assert.equal(await page.locator("section", { hasText: "how many neighbours" }).locator(".bar").count(), 42);
  await page.getByRole("button", { name: "2: Town in a.ttl, with none" }).click();
  await page.getByRole("searchbox").fill("lodz");
  assert.deepEqual(await page.locator(".entity bdi").allInnerTexts(), ["Łódź", "Łódź Voivodeship"]);
  await page.getByRole("button", { name: "61: Person in a.ttl" }).click();
  await assertAccessible(page);
});

test("a benchmark's page has the table, the plots and the profile, and says what failed", async (context) => {
  const lab = new Lab(context).people(PLANTED);
  lab.run(`${LINK} -o reference.tsv`);
  for (const pair of ["people", "<b>broken"]) {
    mkdirSync(join(lab.folder, "track", pair), { recursive: true });
    const files = { "a.ttl": "source.ttl", "b.ttl": "target.ttl", "reference.tsv": "reference.tsv" };
    for (const [from, to] of Object.entries(files))
      copyFileSync(join(lab.folder, from), join(lab.folder, "track", pair, to));
  }
  const page = await lab.write("track/<b>broken/target.ttl", "no Turtle").written("benchmark track --model none");
  assert.equal(await page.locator("h1").innerText(), "2 methods on 2 pairs");
  assert.match(
    await page.locator("section").first().innerText(),
    /<b>broken\s+failed\s+failed\s+people\s+1\.000\s+0\.9/,
  );
  const people = page.locator("section", { has: page.getByRole("heading", { name: "people" }) });
  assert.equal(await people.locator(".series").count(), 4);
  assert.match(await people.innerText(), /size similarity/);
  assert.equal(
    await people
      .locator("circle title")
      .first()
      .textContent()
      .then((text) => text.startsWith("sameas: recall")),
    true,
  );
  await assertAccessible(page);
});

test("the report of a sheet speaks of its rows, and agrees with it", async (context) => {
  const lab = new Lab(context).example("loans.csv").example("library.ttl");
  const line = "match loans.csv library.ttl --column author --model none";
  const [{ matched, possible, none }] = JSON.parse(lab.run(`${line} -o out.csv --json`)).sheets;
  const page = await lab.written(line);
  const counts = (await page.locator(".facts strong").allInnerTexts()).map((text) => parseInt(text));
  assert.deepEqual([counts, (await items(page)).length], [[matched, possible, none], 9]);
  assert.match((await search(page, "melville"))[0], /^match[^]*row \d+ of loans\.csv/);
  await page.locator(".item summary").first().click();
  assert.match(await page.locator(".card").innerText(), /Melville/);
  await assertAccessible(page);
});

test("the report of duplicates shows clusters, and the figures of the written pairs", async (context) => {
  const person = (number) => `:name "${personName(number % 30)}" ; :born ${1900 + (number % 30)} ; :copy ${number}`;
  const lab = new Lab(context).graph(
    "a",
    Array.from({ length: 120 }, (_, number) => person(number)),
  );
  const {
    links,
    clusters,
    estimated_precision: estimate,
  } = JSON.parse(lab.run("dedupe a.ttl --model none -o l.tsv --json"));
  const page = await lab.written("dedupe a.ttl --model none");
  const [, kept, expected] = (await page.getByText(/^Above 50%/).innerText())
    .match(/(\d+) of \d+ links stay\. Expect (?:over )?([\d.]+)%/)
    .map(Number);
  assert.deepEqual([kept, links, await page.locator(".cluster").count()], [180, 180, clusters.count]);
  assert.ok(Math.abs(expected - 100 * estimate) <= 0.5);
  await search(page, personName(3));
  await page.locator(".cluster > summary").click();
  await page.locator(".cluster .link").first().waitFor();
  assert.equal(await page.locator(".cluster .link").count(), 3);
  await assertAccessible(page);
});

test("past a cut-off every entity is still listed, and the counts are those of the file", async (context) => {
  const lab = new Lab(context).example("library.ttl").example("bibliotheque.ttl");
  lab.write(
    "seeds.tsv",
    lab.run("link library.ttl bibliotheque.ttl --model none --format tsv").split("\n", 2).join("\n"),
  );
  const line = "link library.ttl bibliotheque.ttl --model none --seeds seeds.tsv";
  const written = (cutOff) => JSON.parse(lab.run(`${line} --min-confidence ${cutOff} -o l.tsv --json`)).links;
  const page = await lab.written(`${line} --min-confidence 0.9`);
  const entities = async () => {
    const [links, others] = (await page.getByText(/^Links: /).innerText()).match(/\d+/g).map(Number);
    return 2 * links + others;
  };
  const before = await entities();
  assert.equal(await page.getByLabel("Cut-off").inputValue(), "90");
  await page.getByLabel("Cut-off").fill("99");
  assert.match(
    await page.getByText(/^Above 99%/).innerText(),
    new RegExp(`${written(0.99)} of ${written(0.9)} links stay`),
  );
  assert.ok(written(0.99) < written(0.9));
  assert.equal(await entities(), before);
});

test("with broader terms, the report counts all the mappings", async (context) => {
  const lab = new Lab(context).example("field-traits.obo").example("plant-traits.obo");
  const line = "link field-traits.obo plant-traits.obo --model none --broader";
  const mappings = lab.run(`${line} --format ntriples`).trim().split("\n").length;
  const page = await lab.written(line);
  assert.equal(await page.locator(".facts strong").first().innerText(), `${mappings} mappings`);
  assert.ok((await items(page)).some((item) => item.includes("Written with the broader term")));
});

test("in a large job, the profile finds any entity, and a link without its records says where they are", async (context) => {
  const records = Array.from({ length: 5200 }, (_, at) => `a :Person ; :name "${personName(at)}" ; :number "N${at}"`);
  const lab = new Lab(context).graph("a", records).graph("b", records);
  const report = await lab.written(`${LINK} -o reference.tsv`);
  await report.getByLabel("Sort").selectOption("by name");
  for (const link of await report.locator(".link > summary").all()) await link.click();
  await report
    .getByText(/2,000 most doubtful pairs only.*sameas explain/)
    .first()
    .waitFor();
  const profile = await lab.written("profile a.ttl b.ttl --model none --reference reference.tsv");
  await profile.getByRole("button", { name: "5,200: Person in a.ttl" }).click();
  assert.equal(await profile.getByText(/^The first/).count(), 0);
  await profile.getByRole("searchbox").fill(personName(5199));
  assert.ok((await profile.locator(".entity").count()) > 0);
});

test("the report of a check lists each link with its verdict, and the review asks about the wrong one", async (context) => {
  const lab = new Lab(context).people();
  const [header, first, second, ...rest] = lab.run(`${LINK} --format tsv`).trim().split("\n");
  lab.write("old.tsv", [header, `${first.split("\t")[0]}\t${second.split("\t")[1]}`, ...rest].join("\n"));
  const page = await lab.written("check a.ttl b.ttl old.tsv --model none");
  assert.deepEqual((await page.locator(".facts strong").allInnerTexts()).slice(0, 3), [
    "58 right",
    "0 doubtful",
    "1 wrong",
  ]);
  assert.match((await items(page))[0], /^wrong[^]*Different names.* fits /);
  await page.locator(".item summary").first().click();
  await page.locator(".card").waitFor();
  await assertAccessible(page);
  const review = await lab.open((await lab.review("a.ttl b.ttl --model none --previous old.tsv")).url);
  assert.match(
    await review.locator("thead").innerText(),
    new RegExp(`${first.split("\t")[0]}[^]*${second.split("\t")[1]}`),
  );
});
