// Opens a bundle with its personal layer: the one beside the page, or one on the visitor's disk.

import * as ort from "../node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";
import { readManifest } from "../bundle.js";
import { DatabaseStorage } from "../database-storage.js";
import { readLines } from "../lines.js";
import { load } from "../web.js";
import { announce, current } from "./current.js";
import { counted, element, promptOption, saveAs, tell, tellFailure, whileBusy } from "./dom.js";

const MANIFEST = "manifest.json";
const HINT = 'Open a folder that "edge-cll export" wrote.';
const CANNOT_LEARN =
  'This bundle answers, but cannot learn. To teach here, write it again with "edge-cll export".';

// The files of the folder that was opened last, by their paths.
let chosenFiles = new Map();

/** Open the bundle beside the page. `edge-cll demo` gives each store settings of its own. */
export async function openServedBundle() {
  try {
    const settings = JSON.parse(new TextDecoder().decode(await download("settings.json")));
    await openBundle({ ...settings, read: (file) => download(`bundle/${file}`) });
  } catch (error) {
    tellFailure("status", "The page did not start", error);
  }
}

/** Open the bundle whose files `read` gives, with the database `layer`, and show `name` for it. */
async function openBundle(bundle) {
  closeBundle(`Loading “${bundle.name}”…`);
  element("folder").disabled = element("bundles").disabled = true;
  try {
    Object.assign(current, await loadBundle(bundle));
  } catch (error) {
    closeBundle(`The bundle “${bundle.name}” did not load: ${error.message}. ${HINT}`, {
      failed: true,
    });
    return;
  } finally {
    element("folder").disabled = element("bundles").disabled = false;
  }
  const intents = counted(current.manifest.intents.length, "intent");
  tell("status", `${intents} in the bundle “${bundle.name}”.`);
  await announce("bundle");
}

/** Return the fields of `current`. A bundle whose layer cannot be opened still answers. */
async function loadBundle(bundle) {
  const { read, layer } = bundle;
  const manifest = await readManifest(read);
  if (!manifest.personal) {
    tell("layer-message", CANNOT_LEARN);
  } else {
    try {
      return { manifest, classifier: await load(read, { personal: layer, ort }), canLearn: true };
    } catch (error) {
      tellFailure("layer-message", "It answers without what you taught, and cannot learn", error);
      await offerRescue(bundle);
    }
  }
  return { manifest, classifier: await load(read, { ort }), canLearn: false };
}

/** If the layer is saved but cannot be read, offer to download it as it is, and to empty it. */
async function offerRescue(bundle) {
  const storage = new DatabaseStorage(bundle.layer);
  const saved = await storage.read().catch(() => "");
  storage.close();
  element("rescue").hidden = isReadable(saved);
  element("save-damaged").onclick = () => saveAs("damaged.jsonl", saved);
  element("discard").onclick = () => {
    if (!confirm("Delete all that you taught this bundle?")) return;
    whileBusy("layer-message", async () => {
      try {
        await storage.replace(saved, "");
        await openBundle(bundle);
      } catch (error) {
        tellFailure("layer-message", "Nothing was deleted", error);
      }
      storage.close();
    });
  };
}

function isReadable(lines) {
  try {
    readLines(lines);
    return true;
  } catch {
    return false;
  }
}

/** Stop answering, take the last answer away, and say why. */
function closeBundle(reason, options) {
  current.classifier?.close();
  Object.assign(current, { classifier: null, manifest: null, canLearn: false });
  tell("status", reason, options);
  element("notice").textContent = "";
  tell("layer-message", "");
  element("rescue").hidden = true;
  announce("bundle");
}

/** Open the one bundle among a folder's files, or let the visitor choose among several. */
function openFolder(files) {
  chosenFiles = new Map(files.map((file) => [file.webkitRelativePath, file]));
  const bundles = files
    .filter((file) => file.name === MANIFEST)
    .map((file) => file.webkitRelativePath.slice(0, -`/${MANIFEST}`.length))
    .sort();
  element("chooser").hidden = bundles.length < 2;
  if (files.length === 0) {
    closeBundle(`The folder is empty. ${HINT}`, { failed: true });
    return;
  }
  const [folder] = files[0].webkitRelativePath.split("/");
  if (bundles.length === 0) {
    closeBundle(`The folder “${folder}” has no ${MANIFEST}. ${HINT}`, { failed: true });
  } else if (bundles.length === 1) {
    openChosenBundle(bundles[0]);
  } else {
    const options = bundles.map((path) => new Option(path, path));
    element("bundles").replaceChildren(promptOption("Choose one…"), ...options);
    closeBundle(`The folder “${folder}” holds ${bundles.length} bundles. Choose one.`);
  }
}

/** Open the bundle at `path` in the chosen folder, from its own files alone. */
function openChosenBundle(path) {
  const read = async (name) => {
    const file = chosenFiles.get(`${path}/${name}`);
    if (!file) throw new Error(`it has no ${name}`);
    return file.arrayBuffer();
  };
  return openBundle({ name: path, layer: `edge-cll folder ${path}`, read });
}

async function download(url) {
  // Each file is checked with the server, so that a cache cannot mix two exports.
  const response = await fetch(url, { cache: "no-cache" });
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP status ${response.status}`);
  return response.arrayBuffer();
}

element("bundles").addEventListener("change", ({ target }) => openChosenBundle(target.value));
element("folder").addEventListener("change", ({ target }) => {
  const files = [...target.files];
  // Otherwise choosing the same folder after a new export would count as no change.
  target.value = "";
  openFolder(files);
});
// A browser may report an empty folder just as it reports a dialog that was closed.
element("folder").addEventListener("cancel", () => {
  element("notice").textContent = "Nothing was opened: the folder was empty, or none was chosen.";
});
