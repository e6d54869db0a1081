// What the browser tests share. They need a release build, and `chromium` on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";

const SAMEAS = resolve(process.env.CARGO_TARGET_DIR ?? "../target", "release/sameas");
export const MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>";
export const LONG_WORD = "Rindfleisch".repeat(9);

const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(() => browser.close());

/** A pronounceable word, different for each number. */
function word(number) {
  const syllable = (part) => "bdfgklmnprstvz"[part % 14] + "aeiou"[part % 5];
  const text = [number % 70, (number * 31) % 67, Math.floor(number / 70) + ((number * 17) % 61)].map(syllable).join("");
  return text[0].toUpperCase() + text.slice(1);
}

export const personName = (number) => `${word(number)} ${word(number + 1000)}`;

/** A folder for one test, with the command and a browser to use on it. */
export class Lab {
  constructor(context) {
    this.context = context;
    this.folder = mkdtempSync(join(tmpdir(), "sameas-pages-"));
    context.after(() => rmSync(this.folder, { recursive: true }));
  }

  write(name, text) {
    writeFileSync(join(this.folder, name), text);
    return this;
  }

  /** `records` are the properties of each entity, in Turtle. Its IRI ends in its number. */
  graph(side, records) {
    const lines = records.map(
      (record, number) =>
        `<http://example.org/${side}/e${(number * 7919 + (side === "a" ? 1 : 500)).toString(16)}-${number}> ${record} .\n`,
    );
    return this.write(`${side}.ttl`, `@prefix : <http://example.org/${side}#> .\n${lines.join("")}`);
  }

  /** Sixty people in both graphs, four whom the target has twice, and then the `planted` records of each side. */
  people(planted = [[], []]) {
    const person = (number, note = "") =>
      `a :Person ; :name "${personName(number)}" ${number < 60 ? `; :born ${1900 + number}` : note}`;
    const numbers = Array.from({ length: 64 }, (_, number) => number);
    const namesakes = numbers.slice(60).map((number) => person(number, '; :note "painter"'));
    this.graph("a", [...numbers.map((number) => person(number)), ...planted[0]]);
    return this.graph("b", [...numbers.map((number) => person(number, '; :note "poet"')), ...namesakes, ...planted[1]]);
  }

  example(name) {
    return this.write(name, readFileSync(join("../examples", name), "utf8"));
  }

  run(line) {
    return execFileSync(SAMEAS, line.split(" "), { cwd: this.folder, stdio: "pipe", encoding: "utf8" });
  }

  /** The rows of an SSSOM file that a person decided. */
  decisions(name = "d.sssom.tsv") {
    const file = join(this.folder, name);
    return existsSync(file)
      ? readFileSync(file, "utf8")
          .split("\n")
          .filter((line) => line.includes("ManualMappingCuration"))
      : [];
  }

  review(line = "a.ttl b.ttl --model none --cardinality 1:1") {
    return this.start(`review ${line} --decisions d.sssom.tsv`);
  }

  /** Starts a server, and gives its address and a way to stop it. */
  async start(line) {
    const server = spawn(SAMEAS, line.split(" "), { cwd: this.folder });
    this.context.after(() => server.kill());
    const [url] = await once(server.stdout, "data");
    return { url: String(url).trim(), stop: () => server.kill() && once(server, "exit") };
  }

  /** Runs a command that writes a page, and opens that. */
  written(line) {
    this.run(`${line} --report page.html`);
    return this.open(pathToFileURL(join(this.folder, "page.html")).href);
  }

  /** When the test ends, the data's markup must have stayed text, and no script may have failed. */
  async open(url, awaited = "section") {
    const page = await browser.newPage();
    const faults = [];
    page.setDefaultTimeout(20_000);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()));
    page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    this.context.after(async () => {
      assert.equal(await page.locator("img, b").count(), 0);
      assert.deepEqual(faults, []);
      await page.close();
    });
    await page.goto(url);
    await page.locator(awaited).first().waitFor();
    return page;
  }
}

/** Does something in a review, and waits until the page has been drawn again. */
export async function act(page, action) {
  await Promise.all([page.waitForResponse(/state$/), action()]);
  await page.locator('body[aria-busy="false"]').waitFor();
}

export const press = (page, key) => act(page, () => page.keyboard.press(key));
export const click = (page, name) => act(page, () => page.getByRole("button", { name }).first().click());

export const question = (page) => page.locator(".question").innerText();
export const tally = (page) => page.getByRole("status").innerText();

/** Opens the first entity that a search finds. */
export async function find(page, text) {
  await click(page, "Find");
  await pick(page, text);
}

export async function pick(page, text) {
  await Promise.all([page.waitForResponse(/search/), page.getByRole("searchbox").fill(text)]);
  await act(page, () => page.locator("button.row").first().click());
}

/** Checks WCAG A and AA in both themes, and that nothing is wider than a phone. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 1280],
    ["light", 390],
    ["dark", 390],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    // A control that has scrolled halfway under the toolbar would count as too small.
    await page.evaluate(() => globalThis.scrollTo(0, 0));
    const { violations } = await page.evaluate(() =>
      globalThis.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"] }),
    );
    assert.deepEqual(
      violations.map(
        ({ id, nodes }) => `${id} at ${width} in ${colorScheme}: ${nodes[0].html} ${nodes[0].failureSummary}`,
      ),
      [],
    );
    const overflowing = await page.evaluate(() =>
      [...document.querySelectorAll("html, section, .scroller")]
        .filter((box) => box.scrollWidth > box.clientWidth + 1)
        .map((box) => box.tagName),
    );
    assert.deepEqual(overflowing, [], `at ${width}`);
  }
}
