// The pages in headless Chromium. Needs a release build, and `chromium` on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const SAMEAS = resolve(process.env.CARGO_TARGET_DIR ?? "../target", "release/sameas");
const MARKUP = "<img src=x onerror=alert(1)></script><b>bold</b>";
const folder = mkdtempSync(join(tmpdir(), "sameas-pages-"));
const graphs = ["library.ttl", "bibliotheque.ttl"].map((name) => {
  const text = readFileSync(join("../examples", name), "utf8");
  writeFileSync(join(folder, name), text.replace(/(schema:name|v:titre|v:vedette) "([^"]*)"/g, `$1 "$2 ${MARKUP}"`));
  return name;
});
const browser = await chromium.launch({
  executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Opens a page, lets `use` work on it, and checks that the markup stayed text and nothing went wrong. */
async function visit(url, use) {
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  await page.goto(url);
  await use(page);
  assert.equal(await page.locator("img, b").count(), 0);
  assert.deepEqual(faults, []);
}

/** Runs a command that writes a page, and gives the page's URL. */
function written(command) {
  execFileSync(SAMEAS, [command, ...graphs, "--model", "none", "--report", "page.html"], { cwd: folder, stdio: "pipe" });
  return pathToFileURL(join(folder, "page.html")).href;
}

test("the report finds a link and opens its evidence", () =>
  visit(written("link"), async (page) => {
    await page.getByRole("searchbox").fill("miserables");
    const link = page.locator(".link");
    assert.equal(await link.count(), 1);
    await link.locator("summary").click();
    await link.getByText("log-odds from the evidence").waitFor();
    assert.ok((await link.locator("table").innerText()).includes(`Les Misérables ${MARKUP}`));
    assert.ok((await page.locator("svg rect").count()) > 0);
  }));

test("the profile has its plot", () =>
  visit(written("profile"), async (page) => {
    assert.equal(await page.locator("svg rect").count(), 42);
  }));

test("the review takes decisions from the keyboard", async (context) => {
  const flags = ["--model", "none", "--decisions", "decisions.sssom.tsv"];
  const server = spawn(SAMEAS, ["review", ...graphs, ...flags], { cwd: folder });
  context.after(() => server.kill());
  const [url] = await once(server.stdout, "data");
  const saved = () => readFileSync(join(folder, "decisions.sssom.tsv"), "utf8").match(/ManualMappingCuration/g)?.length ?? 0;
  await visit(String(url).trim(), async (page) => {
    const heading = () => page.locator(".card tr").first().innerText();
    const press = async (key) => {
      await Promise.all([page.waitForResponse(/decide$/), page.keyboard.press(key)]);
      await page.locator("button:enabled").first().waitFor();
    };
    const first = await heading();
    assert.ok(first.includes(MARKUP));
    assert.ok((await page.locator("mark").count()) > 1);
    await press("k");
    const second = await heading();
    assert.notEqual(second, first);
    await press("d");
    assert.equal(saved(), 1);
    await press("u");
    assert.deepEqual([saved(), await heading()], [0, second]);
    await press("s");
    assert.equal(saved(), 1);
    await page.getByText("1 decided").waitFor();
  });
});
