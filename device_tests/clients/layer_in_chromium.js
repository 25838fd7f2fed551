// Puts a layer in IndexedDB through what a browser can do to it, and prints what each trial sees.
import { once } from "node:events";
import { json } from "node:stream/consumers";

import { chromium } from "playwright-core";

const LAYER = "anna";

const { executablePath, origin, profile, bundle, lessons, quotaSize, pastQuota } = await json(
  process.stdin,
);
const launch = () => {
  return chromium.launchPersistentContext(profile, { executablePath, args: ["--disable-quic"] });
};
let browser = await launch();
try {
  const [tab, otherTab] = await Promise.all([newTab(), newTab()]);
  await Promise.all([open(tab, LAYER), open(otherTab, LAYER)]);
  // Each trial goes on with the layer that the last one left.
  const seen = {
    quota: await fullQuota(tab),
    tabs: await twoTabs(tab, otherTab),
    forgetting: await forgetting(tab, otherTab),
    damage: await damage(tab),
    foreign: await foreignDatabase(tab),
    kill: await kill(tab),
  };
  console.log(JSON.stringify(seen));
} finally {
  await browser.close();
}

/** This trial comes first, since Chromium remembers for a while how much room a site has. */
async function fullQuota(tab) {
  const devTools = await browser.newCDPSession(tab);
  await devTools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize });
  await call(tab, "learn", "first", "bax bax");
  const refusal = await call(tab, "learn", "long", pastQuota);
  const intents = await tab.evaluate(() => classifier.intents);
  await call(tab, "learn", "second", "beg beg");
  await devTools.send("Storage.overrideQuotaForOrigin", { origin });
  return { refusal, intents, saved: await record(tab) };
}

async function twoTabs(...tabs) {
  const teach = (tab, at) => lessons[at].map(([text, intent]) => call(tab, "learn", intent, text));
  await Promise.all(tabs.flatMap(teach));
  await call(tabs[0], "learn", "latest", "bag bag");
  return {
    answer: await call(tabs[1], "predict", "bag bag", { only: ["latest"] }),
    saved: await record(tabs[0]),
    durability: await tabs[0].evaluate(() => [...durabilities]),
  };
}

async function forgetting(tab, otherTab) {
  await call(tab, "forget", "bax bax");
  await call(otherTab, "learn", "latest", "ban ban");
  return record(tab);
}

async function damage(tab) {
  const broken = '{"text": "bag", "intent": "a"}\n{"text": "ba';
  await record(tab, broken);
  const errors = [await call(tab, "forget", { all: true }), await call(tab, "predict", "bag")];
  const isKept = (await record(tab)) === broken;
  await tab.evaluate((name) => finished(indexedDB.deleteDatabase(name)), LAYER);
  await call(tab, "learn", "second", "beg beg");
  return { errors, isKept, afterDeleting: await record(tab) };
}

async function foreignDatabase(tab) {
  await tab.evaluate(async () => (await finished(indexedDB.open("the app's own"))).close());
  return open(tab, "the app's own");
}

async function kill(tab) {
  const devTools = await browser.browser().newBrowserCDPSession();
  const { processInfo } = await devTools.send("SystemInfo.getProcessInfo");
  await call(tab, "learn", "last", "ben ben");
  const closed = once(browser, "close");
  process.kill(processInfo.find(({ type }) => type === "browser").id, "SIGKILL");
  await closed;
  browser = await launch();
  return record(await newTab());
}

async function newTab() {
  const tab = await browser.newPage();
  await tab.goto(origin);
  await tab.evaluate(async () => {
    window.ort = await import("/js/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs");
    window.client = await import("/js/web.js");
    window.finished = (request) => {
      return new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    };
    window.durabilities = new Set();
    const { put } = IDBObjectStore.prototype;
    IDBObjectStore.prototype.put = function (...parameters) {
      durabilities.add(this.transaction.durability);
      return put.apply(this, parameters);
    };
  });
  return tab;
}

/** Opens a layer in a tab. Returns the error's message if that fails, as `call` does. */
function open(tab, personal) {
  const inPage = ([bundle, personal]) =>
    client.load(bundle, { personal, ort }).then(
      (opened) => void (window.classifier = opened),
      (error) => error.message,
    );
  return tab.evaluate(inPage, [bundle, personal]);
}

function call(tab, ...step) {
  const inPage = ([name, ...parameters]) => {
    return classifier[name](...parameters).catch((error) => error.message);
  };
  return tab.evaluate(inPage, step);
}

/** Returns all that the layer's database holds, after it has put any `replacement` there. */
function record(tab, replacement) {
  const inPage = async ([name, replacement]) => {
    const database = await finished(indexedDB.open(name));
    const [storeName] = database.objectStoreNames;
    const store = database.transaction(storeName, "readwrite").objectStore(storeName);
    if (replacement) store.put(replacement, (await finished(store.getAllKeys()))[0]);
    const records = await finished(store.getAll());
    database.close();
    return records.join("");
  };
  return tab.evaluate(inPage, [LAYER, replacement]);
}
