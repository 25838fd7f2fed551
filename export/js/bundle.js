// A bundle's files, read and checked. docs/bundle.md gives the format.

const FORMAT = 1;

/** Returns the manifest, or throws if this client would misread the bundle. */
export async function readManifest(read) {
  const manifest = await readJsonFile(read, "manifest.json");
  if (manifest.format !== FORMAT) {
    throw new Error(`this client reads bundles of format ${FORMAT}, not ${manifest.format}`);
  }
  if (!manifest.wordpiece) throw new Error("this client reads only bundles with BERT's tokeniser");
  return manifest;
}

export async function readVocabulary(read) {
  return (await readJsonFile(read, "tokenizer.json")).model.vocab;
}

/** Returns the slots' listed values. A bundle without any has no file for them. */
export async function readValues(read, manifest) {
  if (!manifest.values) return [];
  const bytes = await readChecked(read, "values.json", manifest.values_crc32);
  return JSON.parse(new TextDecoder().decode(bytes));
}

/** Returns the bytes of the model that only predicts. */
export async function readPlainModel(read, manifest) {
  const file = await readModelFile(read, manifest);
  // This runtime cannot override an input's default, so the defaults are left off.
  return joined([file.subarray(0, -manifest.defaults_bytes), manifest.more_outputs ?? []]);
}

/** Returns the bytes of the `ask` and `lesson` models, which take their weights from model.onnx. */
export async function readLayerModels(read, manifest) {
  const parts = [manifest.personal.ask, manifest.personal.lesson];
  const [weights, ...graphs] = await Promise.all([
    readModelFile(read, manifest),
    ...parts.map(({ file, crc32 }) => readChecked(read, file, crc32)),
  ]);
  const [ask, lesson] = parts.map(({ shared }, at) => {
    return joined([graphs[at], ...shared.map(([start, end]) => weights.subarray(start, end))]);
  });
  return { ask, lesson };
}

async function readModelFile(read, manifest) {
  const file = asBytes(await read("model.onnx"));
  if (file.byteLength !== manifest.model_bytes) {
    throw new Error("model.onnx is cut short or from another export; copy the whole bundle again");
  }
  return file;
}

async function readJsonFile(read, name) {
  const text = new TextDecoder().decode(await read(name));
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${name} is not JSON; check the bundle's address`, { cause });
  }
}

async function readChecked(read, name, wanted) {
  const bytes = asBytes(await read(name));
  if (checksum(bytes) !== wanted) {
    throw new Error(`${name} is changed or from another export; copy the whole bundle again`);
  }
  return bytes;
}

function asBytes(file) {
  return ArrayBuffer.isView(file) ? file : new Uint8Array(file);
}

function joined(parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/** The CRC-32 of zip files. A browser has hashes of its own only on a secure page. */
function checksum(bytes) {
  let sum = ~0;
  for (let at = 0; at < bytes.length; at++) {
    sum ^= bytes[at];
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (0xedb88320 & -(sum & 1));
  }
  return ~sum >>> 0;
}
