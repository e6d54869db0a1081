// The review page in headless Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  LONG_WORD,
  Lab,
  MARKUP,
  act,
  assertAccessible,
  click,
  find,
  personName,
  pick,
  press,
  question,
  tally,
} from "./testing.js";

async function started(context, planted) {
  const lab = new Lab(context).people(planted);
  const review = await lab.review();
  return { lab, review, page: await lab.open(review.url) };
}

test("an entity is shown with all its candidates, and the keys decide", async (context) => {
  const { lab, page } = await started(context);
  const first = await question(page);
  assert.equal(await page.getByRole("button", { name: "Same" }).count(), 2);
  assert.match(
    await page.locator("th.chosen").innerText(),
    /Same name, which others have too\..* Another “.*” fits as well/,
  );
  await press(page, "k");
  const second = await question(page);
  assert.notEqual(second, first);
  await press(page, "n");
  assert.equal(lab.decisions().filter((row) => row.includes("\tNot\t")).length, 2);
  await press(page, "u");
  assert.deepEqual([lab.decisions().length, await question(page)], [1, second]);
  await page.keyboard.press("2");
  const chosen = await page.locator("th.chosen .entity small").innerText();
  await press(page, "s");
  assert.ok(lab.decisions()[1].includes(`:${chosen.split("/").at(-1)}\t`));
  assert.match(await tally(page), /^1 decided · 1 skipped · 2 in doubt · 61 links/);
  assert.equal(await page.evaluate(() => document.activeElement.className), "question");

  // On a Russian layout, the key for "different" gives another letter.
  await act(page, () => page.dispatchEvent("body", "keydown", { key: "в", code: "KeyD", bubbles: true }));
  assert.equal(lab.decisions().length, 3);
});

test("decided and skipped pairs are counted across a restart, listed, and can be changed", async (context) => {
  const { lab, review, page } = await started(context);
  for (const key of "skkk") await press(page, key);
  await review.stop();
  const later = await lab.open((await lab.review()).url);
  assert.match(await tally(later), /^1 decided · 3 skipped/);
  await later.getByText("What is left was skipped: 3 pairs").waitFor();
  await click(later, "Look at them again");
  assert.equal(await later.locator("button.row").count(), 4);
  await click(later, /decided: same/);
  await act(later, () => later.locator("th.chosen").getByRole("button", { name: "Different" }).click());
  assert.deepEqual(
    lab.decisions().map((row) => row.includes("\tNot\t")),
    [true, false, false, false],
  );
  assert.match(await later.evaluate(() => document.activeElement.textContent), /^Different/);
});

test("any entity can be found, lose a sure link, and get a partner that was not proposed", async (context) => {
  const { lab, page } = await started(context, [
    ['a :Town ; :name "Łódź Voivodeship"', 'a :Town ; :name "Łódź"'],
    ['a :Town ; :name "Litzmannstadt"'],
  ]);
  await find(page, personName(7));
  await page.getByText("linked", { exact: true }).waitFor();
  await press(page, "d");
  assert.match(await tally(page), /59 links/);
  await find(page, "lodz");
  assert.match(await question(page), /“Łódź”/);
  await pick(page, personName(8));
  assert.match(
    await page.locator("th.chosen, .candidate").last().innerText(),
    new RegExp(`Already linked to ${personName(8)}`),
  );
  await pick(page, "litzmann");
  await press(page, "s");
  assert.match(lab.decisions()[1], /Łódź\towl:sameAs\t\t.*Litzmannstadt/);
  assert.match(await tally(page), /60 links/);
});

test("a double click decides one pair", async (context) => {
  const { lab, page } = await started(context);
  const { x, y } = await page.getByRole("button", { name: "Same" }).first().boundingBox();
  await page.mouse.move(x + 9, y + 9);
  const clickOnce = async (clickCount) => {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
  };
  // The second click comes after the next question is there.
  await act(page, () => clickOnce(1));
  await clickOnce(2);
  await click(page, "Decisions");
  assert.equal(lab.decisions().length, 1);
});

for (const kind of ["tab", "process"]) {
  test(`another ${kind} neither loses a decision nor overrules it unseen`, async (context) => {
    const { lab, review, page } = await started(context);
    const other = await lab.open(kind === "tab" ? review.url : (await lab.review()).url);
    await press(page, "s");
    await other.setViewportSize({ width: 900, height: 300 });
    await other.evaluate(() => scrollTo(0, 400));
    await press(other, "d");
    const alert = other.getByRole("alert");
    assert.match(await alert.innerText(), /^Not saved: .* decided elsewhere/);
    const isOnTop = (element) => {
      const { x, y } = element.getBoundingClientRect();
      return document.elementFromPoint(x + 5, y + 5) === element;
    };
    assert.ok(await alert.evaluate(isOnTop));
    await other.getByText("decided: same").first().waitFor();

    await click(other, "Queue");
    assert.equal(await other.evaluate(() => scrollY), 0);
    await press(other, "s");
    const theirs = lab.decisions()[1];
    await press(page, "u");
    assert.deepEqual(lab.decisions(), [theirs]);
  });
}

test("a decision that cannot be saved says so", async (context) => {
  const { review, page } = await started(context);
  const before = await question(page);
  await review.stop();
  await page.keyboard.press("s");
  await page.getByText("Not saved: sameas review does not answer").waitFor();
  assert.equal(await question(page), before);
});

test("one key takes a candidate and rules out the others, and none of these leaves a same as it is", async (context) => {
  const { lab, page } = await started(context);
  const bans = () => lab.decisions().map((row) => row.includes("\tNot\t"));
  const first = await question(page);
  await press(page, "o");
  assert.deepEqual(bans().sort(), [false, true]);
  assert.notEqual(await question(page), first);
  await press(page, "u");
  await press(page, "s");
  await click(page, "Decisions");
  await click(page, /decided: same/);
  await press(page, "n");
  assert.equal(bans().filter((isBan) => !isBan).length, 1);
});

test("an undo that could not be saved can be tried again", async (context) => {
  const { lab, page } = await started(context);
  // The route stays in place throughout. Added just before a request, it sometimes left that request unanswered.
  let isDiskFull = false;
  await page.route("**/state", (route) =>
    isDiskFull ? route.fulfill({ status: 500, body: "the disk is full" }) : route.continue(),
  );
  await act(page, () => page.reload());
  await press(page, "s");
  const first = lab.decisions();
  await press(page, "s");
  isDiskFull = true;
  await press(page, "u");
  isDiskFull = false;
  await press(page, "u");
  assert.deepEqual(lab.decisions(), first);
});

test("an audit measures precision, and the report shows it beside the estimate", async (context) => {
  const { lab, page } = await started(context);
  await click(page, "Audit");
  assert.equal(await page.getByText(/likely|The numbers/).count(), 0);
  for (let number = 0; number < 50; number += 1) await press(page, number % 10 === 0 ? "d" : "s");
  const result = /45 of 50 were right in a random audit\. The true share lies between 79% and 96%/;
  await page.getByText(result).waitFor();
  await page.getByText("The audit is done").waitFor();
  const report = await lab.written("link a.ttl b.ttl --model none --seeds d.sssom.tsv");
  assert.match(await report.locator(".facts").innerText(), /% right[^]*90% measured/);
  await report.getByText(result).waitFor();
});

for (const [command, graphs] of [
  ["dedupe", "a.ttl"],
  ["cluster", "a.ttl b.ttl c.ttl"],
]) {
  test(`the clusters of ${command} can be split and joined`, async (context) => {
    const lab = new Lab(context);
    const person = (number, note) =>
      `:name "${personName(number)}" ; :born "19${10 + number}-03-${10 + (number % 17)}" ; :shelf "${note}"`;
    const records = (note) => Array.from({ length: 40 }, (_, number) => person(number, note));
    if (command === "dedupe") lab.graph("a", ["red", "red", "blue"].flatMap(records));
    else for (const side of "abc") lab.graph(side, records("red"));
    const page = await lab.open((await lab.review(`${graphs} --model none`)).url);
    await find(page, personName(5));
    await page.getByText("In a cluster with 2 others.").waitFor();
    await click(page, "Take it out of its cluster");
    assert.match(await tally(page), /118 links/);
    await pick(page, personName(9));
    await press(page, "s");
    assert.match(await tally(page), /^2 decided.*121 links/);

    lab.run(`${command} ${graphs} --model none --seeds d.sssom.tsv -o links.sssom.tsv`);
    assert.equal(lab.decisions().length, 3);
    const verdicts = (rows) =>
      rows
        .map((row) => row.split("\t"))
        .map((cells) => [cells[1], cells[5]].sort().join() + cells[3])
        .sort();
    assert.deepEqual(verdicts(lab.decisions("links.sssom.tsv")), verdicts(lab.decisions()));
  });
}

test("cards put differences first, and their colours mean what the legend says", async (context) => {
  const keywords = "art bees cats dogs eels figs goats hens".split(" ").map((keyword) => `"${keyword}"`);
  const intro = "A long account of much the same. ".repeat(30);
  const book = (title, volume, hindi, chinese) =>
    `a :Book ; :name "${title}" ; :keyword ${keywords}, "volume ${volume}" ; :about "${intro}Part ${volume}." ; :hindi "${hindi}" ; :chinese "${chinese}" ; :arabic "كتاب (الأول)" ; :year 1999`;
  const { page } = await started(context, [
    [book("C++ Primer", "one", "नया दिल", "北京大学图书馆")],
    [book("C# Primer", "two", "नया दाल", "南京大学图书馆")],
  ]);
  await find(page, "C++ Primer");
  await pick(page, "C# Primer");
  const row = (name) => page.locator("tr", { has: page.getByRole("rowheader", { name, exact: true }) });
  const marks = (name) => row(name).locator("mark:visible").allInnerTexts();
  assert.deepEqual(await marks("name"), ["C++", "C#"]);
  assert.equal(await row("name").locator(".shared").count(), 0);
  assert.deepEqual(
    [await marks("keyword"), await marks("about"), await marks("hindi")],
    [
      ["one", "two"],
      ["one", "two"],
      ["दिल", "दाल"],
    ],
  );
  assert.ok((await marks("chinese")).length === 2 && (await marks("chinese")).every((mark) => !mark.includes("图书")));
  assert.equal(
    await row("arabic")
      .locator(".shared")
      .first()
      .evaluate((value) => getComputedStyle(value).direction),
    "rtl",
  );
  const order = await page.getByRole("rowheader").allInnerTexts();
  assert.deepEqual([order[0], order.slice(-2).sort()], ["name", ["arabic", "year"]]);
});

test("every view is accessible, also with markup and a long word", async (context) => {
  const odd = `a :Person ; :name "${LONG_WORD} ${MARKUP}" ; :${LONG_WORD} "${LONG_WORD}"`;
  const { page } = await started(context, [[odd], [odd, `${odd} ; :note "other"`]]);
  await press(page, "s");
  await find(page, "Rindfleisch");
  assert.ok((await question(page)).includes(MARKUP));
  await page.getByText("The numbers").first().click();
  await assertAccessible(page);
  for (const tab of ["Decisions", "Audit", "Find"]) {
    await click(page, tab);
    await assertAccessible(page);
  }
});

test("with the default model, the example's translations are shown and the numbers add up", async (context) => {
  const lab = new Lab(context).example("library.ttl").example("bibliotheque.ttl");
  const page = await lab.open((await lab.review("library.ttl bibliotheque.ttl")).url);
  await find(page, "War and Peace");
  const candidate = page.locator(".candidate", { hasText: "The numbers" }).first();
  assert.match(await candidate.innerText(), /Guerre et [Pp]aix[^]*linked[^]*meaning is closer/);
  await candidate.getByText("The numbers").click();
  const points = (await candidate.locator("td.number").allInnerTexts()).map((text) => Number(text.replace("−", "-")));
  const total = points.pop();
  assert.ok(total > 0 && Math.abs(points.reduce((sum, value) => sum + value) - total) < 1e-6);
  const shown = Number((await candidate.innerText()).match(/([\d.]+)% likely/)[1]);
  assert.ok(Math.abs(100 / (1 + Math.exp(-total)) - shown) < 1);
  await press(page, "s");
  assert.equal(lab.decisions().length, 1);
});
