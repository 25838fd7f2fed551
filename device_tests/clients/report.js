// Opens an evaluation's page in a narrow window, and tells what a visitor would find there.
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const { executablePath, url } = await json(process.stdin);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
try {
  const page = await browser.newPage({ viewport: { width: 400, height: 700 } });
  const [requests, problems] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (line) => problems.push(line.text()));
  await page.goto(url);
  const seen = await page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    return {
      foreign: all("img, script").length,
      firstError: all(".errors tbody tr:first-child td").map((cell) => cell.textContent),
      rowNames: all(".matrix [scope=row]").map((cell) => cell.textContent),
      smallestCell: Math.min(...all(".matrix tbody td").map((cell) => cell.offsetWidth)),
      overflow: document.documentElement.scrollWidth - innerWidth,
    };
  });
  console.log(JSON.stringify({ requests, problems, ...seen }));
} finally {
  await browser.close();
}
