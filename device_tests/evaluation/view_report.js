// Opens a report on a phone, on a desktop and as printed, and tells what a reader finds in each.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const LAYOUTS = {
  phone: { width: 390, media: "screen" },
  desktop: { width: 1280, media: "screen" },
  print: { width: 688, media: "print" }, // A4, less the margins
};

const { executablePath, url } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage();
  const requests = [];
  const problems = [];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (line) => problems.push(line.text()));
  await page.goto(url);
  const layouts = {};
  for (const [name, { width, media }] of Object.entries(LAYOUTS)) {
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ media });
    layouts[name] = await page.evaluate(measureLayout);
  }
  const texts = (selector) => page.locator(selector).allTextContents();
  const content = {
    foreign: await page.locator("img, script").count(),
    firstError: await texts(".errors tbody tr:first-child td"),
    slotLabels: await texts(".slot small"),
    slotWords: await texts(".slot mark"),
    matrixNames: await texts(".matrix tbody th bdi"),
    scoreNames: await texts("#intents tbody td:first-child"),
  };
  console.log(JSON.stringify({ requests, problems, layouts, ...content }));
} finally {
  await browser.close();
}

function measureLayout() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const spills = (element) =>
    element.scrollWidth > element.clientWidth + 1 ||
    (getComputedStyle(element).overflowY !== "visible" &&
      element.scrollHeight > element.clientHeight + 1);
  const lineCount = (node) => {
    const range = document.createRange();
    range.selectNode(node);
    return new Set([...range.getClientRects()].map((box) => box.top)).size;
  };
  // A name is one text node for each of its words.
  const words = all(".scores bdi, .confused bdi, .matrix bdi, .errors td + td bdi")
    .flatMap((name) => [...name.childNodes])
    .filter((node) => node.nodeType === Node.TEXT_NODE && /^\w{1,14}$/.test(node.data));
  return {
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    clipped: all("body *:not(svg, svg *)")
      .filter((element) => element.clientWidth && spills(element))
      .map((element) => element.textContent.slice(0, 60)),
    unseenCells: all("tbody td, tbody th").filter((cell) => !cell.checkVisibility()).length,
    brokenWords: words.filter((word) => lineCount(word) > 1).map((word) => word.data),
    smallestCell: Math.min(...all(".matrix tbody td").map((cell) => cell.offsetWidth)),
  };
}
