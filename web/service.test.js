// What a browser gets from `sameas serve`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Lab, MARKUP } from "./testing.js";

test("a preview opens by the address that OpenRefine makes of an id", async (context) => {
  const id = "http://example.org/find?a=1+1&b=%C3%A9#me";
  const lab = new Lab(context).write("a.ttl", `<${id}> <http://example.org/name> "Ada ${MARKUP}" .`);
  const { url } = await lab.start("serve a.ttl --port 0");
  const { preview } = await (await fetch(url)).json();
  const page = await lab.open(encodeURI(preview.url.replace("{{id}}", id)), "h1");
  assert.equal(await page.locator("h1").innerText(), `Ada ${MARKUP}`);
});
