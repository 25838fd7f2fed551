// Opens the demo page. It answers `questions` there, or does the `steps` of a visitor.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const { executablePath, page: url, questions, steps, screenshot } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 760, height: 620 } });
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (line) => line.type() === "error" && errors.push(line.text()));
  await page.goto(url);
  await settled(page);
  const result = questions ? await page.evaluate(answer, questions) : await visit(page);
  if (screenshot) await page.screenshot({ path: screenshot, fullPage: true });
  console.log(JSON.stringify({ result, requests, errors }));
} finally {
  await browser.close();
}

async function answer(questions) {
  const ort = await import("../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  const [{ load }, { ask }] = [await import("../web.js"), await import("/ask.js")];
  return ask(await load("bundle", ort), questions);
}

async function visit(page) {
  const seen = [await shown(page)];
  for (const [id, value] of steps) {
    await (id === "folder" ? page.setInputFiles("#folder", value) : page.fill(`#${id}`, value));
    await settled(page);
    seen.push(await shown(page));
  }
  return seen;
}

function settled(page) {
  return page.locator("#status", { hasNotText: /^(Starting|Loading)/ }).waitFor();
}

async function shown(page) {
  return {
    status: await page.textContent("#status"),
    answer: await page.textContent("#answer"),
    names: await page.locator("#ranking bdi").allTextContents(),
    scores: (await page.locator("#ranking span").allTextContents()).map(Number),
  };
}
