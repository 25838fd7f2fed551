// A personal layer in IndexedDB, for a browser. personal.js says what a storage does.
// All of its lines are one record, and a browser runs one writing transaction at a time.

const STORE = "edge-cll";
const KEY = "examples";

export class DatabaseStorage {
  #database = null;

  constructor(name) {
    this.name = name;
  }

  async read() {
    const database = this.#database ?? (await this.#connect());
    const transaction = database.transaction(STORE);
    const reading = outcome(transaction.objectStore(STORE).get(KEY));
    transaction.commit(); // This sends the request before the model takes the thread.
    const lines = (await reading) ?? "";
    if (typeof lines !== "string") throw new Error("its record is not text");
    return lines;
  }

  async replace(expected, lines) {
    const database = this.#database ?? (await this.#connect());
    // By default, a browser may report a transaction as complete before it is on the disk.
    const transaction = database.transaction(STORE, "readwrite", { durability: "strict" });
    const store = transaction.objectStore(STORE);
    let isAsExpected = false;
    store.get(KEY).onsuccess = ({ target }) => {
      isAsExpected = (target.result ?? "") === expected;
      if (isAsExpected) store.put(lines, KEY);
    };
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(whyAborted(transaction.error));
    });
    return isAsExpected;
  }

  close() {
    this.#database?.close();
    this.#database = null;
  }

  async #connect() {
    const request = indexedDB.open(this.name);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    const database = await outcome(request);
    if (!database.objectStoreNames.contains(STORE)) {
      database.close();
      throw new Error("a database of that name holds something else; choose another name");
    }
    // If the app deletes the database, or the user clears the site, the next call connects again.
    database.onversionchange = database.onclose = () => this.close();
    this.#database = database;
    return database;
  }
}

function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function whyAborted(cause) {
  if (cause?.name !== "QuotaExceededError")
    return cause ?? new Error("the browser stopped the save");
  return new Error("the browser's storage quota for this site is full", { cause });
}
