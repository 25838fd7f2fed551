// Takes a visitor's `steps` on the demo page, and prints what the page shows after each.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const { executablePath, url, steps } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 390, height: 800 } });
  const requests = [];
  const errors = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  const views = [await view(page)];
  for (const [action, ...parameters] of steps) {
    // An action is a method of Playwright's page, such as `fill`.
    await page[action](...parameters);
    views.push(await view(page));
  }
  console.log(JSON.stringify({ views, requests, errors }));
} finally {
  await browser.close();
}

function labelled(nodes) {
  return nodes.map((node) => [node.dataset.label, node.textContent]);
}

async function view(page) {
  await page.locator("#status", { hasNotText: /^(Starting|Loading)/ }).waitFor();
  return {
    status: await page.textContent("#status"),
    notice: await page.textContent("#notice"),
    choices: await page.locator("#chooser:visible option:enabled").allTextContents(),
    canType: await page.isEnabled("#text"),
    threshold: await page.textContent("#threshold-value"),
    answer: await page.textContent("#answer"),
    marked: await page.textContent("#marked"),
    spans: await page.locator("#marked span").evaluateAll(labelled),
    slots: await page.locator("#marked mark").evaluateAll(labelled),
    commands: await page.locator("#commands li > bdi").allTextContents(),
    values: await page.locator("#commands dd").allTextContents(),
    notes: await page.locator("#notes li").allTextContents(),
    names: await page.locator("#ranking bdi").allTextContents(),
    scores: (await page.locator("#ranking span").allTextContents()).map(Number),
    overflow: await page.evaluate(() => document.documentElement.scrollWidth - innerWidth),
  };
}
