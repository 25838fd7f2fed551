// Opens the demo page, and answers `questions` there.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const { executablePath, page: url, questions } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage();
  // The page's own script would only load the bundle a second time.
  await page.route("**/demo.js", (route) => route.abort());
  await page.goto(url);
  console.log(JSON.stringify(await page.evaluate(answer, questions)));
} finally {
  await browser.close();
}

async function answer(questions) {
  const ort = await import("../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  const [{ load }, { ask }] = [await import("../web.js"), await import("/ask.js")];
  return ask(await load("bundle", ort), questions);
}
