// Takes a visitor's `steps` on the demo page, and prints what the page shows after each.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const SCREENS = {
  phone: { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: "dark" },
};

// Any other action is a method of Playwright's page, such as `fill`.
const ACTIONS = {
  /** Presses keys wherever the focus is. */
  async keys(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
  },
  async download(page, button, path) {
    const [download] = await Promise.all([page.waitForEvent("download"), page.click(button)]);
    await download.saveAs(path);
  },
  /** Presses a button, and says no to the question that it asks. */
  async decline(page, button) {
    agrees = false;
    await page.click(button);
    agrees = true;
  },
  /** Saves `lines` as the layer, as another tab would, and comes back to this one. */
  async saveElsewhere(page, lines) {
    await page.evaluate(async (lines) => {
      const { DatabaseStorage } = await import("../database-storage.js");
      const storage = new DatabaseStorage("edge-cll demo");
      await storage.replace(await storage.read(), lines);
      dispatchEvent(new Event("focus"));
    }, lines);
  },
};

const { executablePath, url, steps, screen, quota } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
let agrees = true;
try {
  const context = await browser.newContext(SCREENS[screen]);
  const requests = [];
  const errors = [];
  context.on("request", (request) => requests.push(request.url()));
  context.on("weberror", (event) => errors.push(event.error().message));
  context.on("dialog", (dialog) => (agrees ? dialog.accept() : dialog.dismiss()));
  const page = await context.newPage();
  page.setDefaultTimeout(120_000); // A busy machine is slow to load a bundle.
  if (quota) {
    const tools = await context.newCDPSession(page);
    const { origin } = new URL(url);
    await tools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: quota });
  }
  console.log(JSON.stringify({ views: await visit(page, url, steps), requests, errors }));
} finally {
  await browser.close();
}

async function visit(page, url, steps) {
  const views = [];
  for (const [action, ...parameters] of [["goto", url], ...steps]) {
    await (ACTIONS[action]?.(page, ...parameters) ?? page[action](...parameters));
    await page.waitForFunction(isSettled);
    views.push(await page.evaluate(view, SCREENS[screen].viewport.width));
  }
  return views;
}

function isSettled() {
  const status = document.querySelector("#status").textContent;
  // Suggestions take many queries, and a visitor need not wait for them.
  const isBusy = document.querySelector("[aria-busy=true]:not(#suggestions)");
  return !/^(Starting|Loading)/.test(status) && !isBusy;
}

/** Returns what can be seen. It runs in the page. */
async function view(width) {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const seen = (selector) => all(selector).filter((node) => node.checkVisibility());
  const texts = (selector) => seen(selector).map((node) => node.textContent);
  const text = (selector) => texts(selector).join("");
  const labelled = (selector) =>
    seen(selector).map((node) => [node.dataset.label, node.textContent]);
  const markup = (node) =>
    node.dataset ? `[${node.textContent}](${node.dataset.label})` : node.data;
  const group = (node) => [
    node.querySelector("h3").textContent,
    [...node.querySelectorAll("li > span")].map((span) =>
      [...span.childNodes].map(markup).join(""),
    ),
  ];
  return {
    status: text("#status"),
    missing: text("#missing-names"),
    notice: text("#notice"),
    choices: seen("#chooser").length ? all("#bundles :enabled").map((option) => option.text) : [],
    canType: seen("#text:enabled").length > 0,
    canTeach: seen("#teach, #wrong, #upload").length > 0,
    threshold: all("#threshold-value")[0].textContent,
    answer: text("#answer"),
    marked: text("#marked"),
    spans: labelled("#marked span"),
    slots: labelled("#marked mark"),
    commands: texts("#commands li > bdi"),
    values: texts("#commands dd"),
    notes: texts("#notes li"),
    names: all("#ranking bdi").map((node) => node.textContent),
    scores: all("#ranking span").map((node) => Number(node.textContent)),
    lesson: all("#sentences")[0].value,
    taught: Object.fromEntries(seen(".group").map(group)),
    message: text("main .message:not(.failed)"),
    failures: texts("main .failed").filter(Boolean),
    databases: (await indexedDB.databases()).map(({ name }) => name),
    overflow: document.documentElement.scrollWidth - width,
  };
}
