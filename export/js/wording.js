// Pieces of one-line messages.

/** Shortens a user's text for a message, and escapes its control characters. */
export function quoted(text) {
  return JSON.stringify(text.length <= 60 ? text : `${text.slice(0, 57)}...`);
}

/** Returns an error that has `place`, such as "line 3", in front of the message of `cause`. */
export function located(place, cause) {
  return new Error(`${place}: ${cause.message}`, { cause });
}
