// A personal layer in a file, for Node. personal.js says what a storage does.
//
// Node has no file lock that a kill would release, so a save takes none. It
//   1. creates a draft beside the file, under a name of its own,
//   2. deletes every other draft,
//   3. checks that the file still holds what the change was made from, and
//   4. writes its draft, syncs it, and renames it to the file.
// Of two saves that overlap, at least one deletes the other's draft before step 3. That draft's
// rename then fails, and its save starts again. So no save can replace one that it has not seen,
// and a draft that a kill has left behind stops nobody.

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir, open, readdir, readlink, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";

import { decodeLines } from "./lines.js";

const DRAFT_ENDING = /^\.[0-9a-f]{16}\.draft$/;
const LONGEST_PAUSE_MS = 2000;
const PRIVATE = 0o600;

export class FileStorage {
  #path;

  static async open(path) {
    const storage = new FileStorage(await behindLinks(resolve(path)));
    // A folder that is missing or cannot be written to does not stop answers. A save reports it.
    await storage.#deleteDrafts().catch(() => {});
    return storage;
  }

  constructor(path) {
    this.#path = path;
    this.name = path;
  }

  /** Each answer reads the small file, since its size and time can be the same after a change. */
  read() {
    try {
      return decodeLines(readFileSync(this.#path));
    } catch (error) {
      if (error.code === "ENOENT") return "";
      throw error;
    }
  }

  async replace(expected, lines) {
    await mkdir(dirname(this.#path), { recursive: true });
    for (let pause = 4; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const draft = `${this.#path}.${randomBytes(8).toString("hex")}.draft`;
      try {
        return await this.#replaceThrough(draft, expected, lines);
      } catch (error) {
        if (error.code === "ENOSPC" || error.code === "EDQUOT") {
          throw new Error(`the disk or its quota is full (${error.code})`, { cause: error });
        }
        if (error.code !== "ENOENT" || error.syscall !== "rename") throw error;
      }
      // The other writer needs time to finish, or each would keep deleting the other's draft.
      await setTimeout(Math.random() * pause);
    }
  }

  close() {}

  async #replaceThrough(draft, expected, lines) {
    const file = await open(draft, "wx", PRIVATE);
    try {
      await this.#deleteDrafts(draft);
      if (this.read() !== expected) return false;
      await keepPermissions(this.#path, file);
      await file.writeFile(lines);
      await file.sync();
      await file.close();
      await rename(draft, this.#path);
      await syncFolder(dirname(this.#path));
      return true;
    } finally {
      await file.close();
      await rm(draft, { force: true });
    }
  }

  async #deleteDrafts(own) {
    const [folder, name] = [dirname(this.#path), basename(this.#path)];
    for (const entry of await readdir(folder)) {
      const isDraft = entry.startsWith(name) && DRAFT_ENDING.test(entry.slice(name.length));
      if (isDraft && join(folder, entry) !== own) await rm(join(folder, entry), { force: true });
    }
  }
}

/** Returns the file that a path leads to. A rename would replace a link, and leave its target. */
async function behindLinks(path) {
  try {
    return await realpath(path);
  } catch (error) {
    const target = error.code === "ENOENT" && (await readlink(path).catch(() => null));
    return target ? behindLinks(resolve(await realpath(dirname(path)), target)) : path;
  }
}

/** Gives a draft the permissions of the file that it replaces, if the file system has any. */
async function keepPermissions(path, draft) {
  await stat(path)
    .then(({ mode }) => draft.chmod(mode & 0o777))
    .catch(() => {});
}

/** Makes a rename outlast a power cut. The save has taken effect, so an error here is ignored. */
async function syncFolder(path) {
  await open(path, "r")
    .then((folder) => folder.sync().finally(() => folder.close()))
    .catch(() => {});
}
