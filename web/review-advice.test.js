// What the review says about its user's own answers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Lab, click, find, personName, press } from "./testing.js";

test("an answer that the rest contradicts is pointed out", async (context) => {
  const lab = new Lab(context).people();
  const page = await lab.open((await lab.review()).url, ".question");
  assert.doesNotMatch(await page.locator("main").innerText(), /contradicts/);
  await find(page, personName(7));
  await press(page, "d");
  assert.match(await page.locator("main").innerText(), /The rest contradicts 1 of your answers/);
  await click(page, "Decisions");
  await page.getByText("The rest contradicts this.").waitFor();
});

test("twenty answers that change no other link are said to be enough", async (context) => {
  const lab = new Lab(context).people();
  const page = await lab.open((await lab.review()).url, ".question");
  for (let number = 0; number < 20; number += 1) {
    assert.doesNotMatch(await page.locator("main").innerText(), /Your last 20 answers/);
    await find(page, personName(number));
    await press(page, "s");
  }
  assert.match(await page.locator("main").innerText(), /Your last 20 answers changed next to no other links/);
});
