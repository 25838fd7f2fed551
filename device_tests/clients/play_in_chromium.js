// Plays `steps` in a page, with the layer in the database `personal`.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const { executablePath, origin, ...request } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage();
  await page.goto(origin);
  console.log(await page.evaluate(playInPage, JSON.stringify(request)));
} finally {
  await browser.close();
}

async function playInPage(request) {
  const { bundle, personal, steps } = JSON.parse(request);
  const ort = await import("/js/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
  const [{ load }, { play }] = [await import("/js/web.js"), await import("/play.js")];
  const open = (url, layer = personal) => load(url, { personal: layer, ort });
  return JSON.stringify(await play(open, bundle, steps));
}
