// Numbers, ordinals and durations from English words or digits.
// It follows ../python/values.py function by function; the reasons for its rules are there.

const LONGEST_SPAN = 200;
const LARGEST = 1e15;

/** Returns the value of each name in entries such as "one=1 two|twice=2". */
function table(entries) {
  const pairs = entries.split(" ").map((entry) => entry.split("="));
  return new Map(pairs.flatMap(([names, value]) => names.split("|").map((name) => [name, +value])));
}

const SMALL = table(
  "zero|nought|nil|none=0 one=1 two=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 " +
    "ten=10 eleven=11 twelve=12 thirteen=13 fourteen=14 fifteen=15 sixteen=16 seventeen=17 " +
    "eighteen=18 nineteen=19 twenty=20 thirty=30 forty|fourty=40 fifty=50 sixty=60 seventy=70 " +
    "eighty=80 ninety|ninty=90",
);
const SCALES = table(
  "dozen=12 hundred|hundered=100 thousand|grand|k=1e3 lakh=1e5 million|mil=1e6 crore=1e7 " +
    "billion|bn=1e9 trillion=1e12",
);
const PARTS = table(
  "half|halves=2 thirds=3 quarter|quarters|fourths=4 fifths=5 sixths=6 sevenths=7 eighths=8 " +
    "ninths=9 tenths=10 hundredths=100",
);
const UNITS = table(
  "millisecond|milliseconds|ms=0.001 seconds|sec|secs|s=1 minute|minutes|min|mins|m=60 " +
    "hour|hours|hr|hrs|h=3600 day|days|night|nights|d=86400 week|weeks|wk|wks|w=604800 " +
    "fortnight|fortnights=1209600 month|months=2592000 year|years|yr|yrs=31536000",
);
const IMPLIED = table("no|without=0 a|another|single|once=1 pair|twice=2 thrice=3");
const IRREGULAR_ORDINALS = new Map([
  ["first", "one"],
  ["second", "two"],
  ["third", "three"],
  ["fifth", "five"],
  ["eighth", "eight"],
  ["ninth", "nine"],
  ["twelfth", "twelve"],
]);

const TOKEN = /(?:[0-9]|(?<![a-z.])\.(?=[0-9]))(?:[0-9.,:/]*[0-9])?|[a-z\u00df-\u024f]+/g;
const NUMERAL = /^(?:(?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(?:\.[0-9]+)?|\.[0-9]+)$/;
const DIGITS = /^[0-9]+$/;
const RATIO = /^([0-9]{1,3})\/([1-9][0-9]{0,2})$/;
const STOPWATCH = /([0-9]{1,3}):([0-5][0-9]):([0-5][0-9])/g;
const VAGUE = new RegExp(
  " (?:few|several|many|couples|tens|dozens|hundreds|thousands|millions|billions|no idea|" +
    "no limit|no change|below$|a max(?:imum)?$|a minimum$|" +
    "a (?:lot|bit|little|tad|touch|bunch|handful|while))(?= |$)",
);
const READERS = new Map(Object.entries({ number, ordinal, duration }));

/** Returns the number, the ordinal or the seconds that `words` give, or else null. */
export function typedValue(type, words) {
  const text = normalise(words);
  const value = READERS.has(type) && !VAGUE.test(text) ? READERS.get(type)(text) : null;
  if (value === null || !(Math.abs(value) < LARGEST)) return null;
  return Number(value.toPrecision(15));
}

/** Returns the words and numerals in lower case, each with one space before it. */
function normalise(words) {
  if ([...words].length > LONGEST_SPAN) return "";
  const text = words
    .replace(/[\u00b2\u00b3\u00b9\u00bc-\u00be\u2150-\u215e]/g, " $&")
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("\u2044", "/")
    .replace(/['\u2019]/g, "")
    .replace(/(?:^ *|(?<![a-z0-9%]))[-\u2013\u2212](?=[$£€]?\.?[0-9])/g, " minus ");
  return (text.match(TOKEN) ?? [])
    .map((token) => ` ${token}`)
    .join("")
    .replace(/ an(?= |$)/g, " a")
    .replace(/(?: a)? couple(?: of)?(?= |$)/g, " two")
    .replaceAll(" o clock", " oclock")
    .replace(/([0-9]) (?:st|nd|rd)(?= |$)/g, "$1 th");
}

/** Returns tokens: a word has a null `value`, and a run of words that makes a number has that. */
function tokenise(text) {
  const words = text.split(" ").filter(Boolean).flatMap(splitOrdinal);
  for (const [at, word] of words.entries()) {
    const nearNumber = SMALL.has(words[at - 1]) || SMALL.has(words[at + 1]);
    if ((word === "oh" || word === "o") && nearNumber) words[at] = "zero";
  }
  const reader = new Reader(words);
  const tokens = [];
  while (reader.peek()) {
    const start = reader.at;
    const value = reader.number(Infinity);
    if (value === null) reader.at = start + 1;
    tokens.push({ text: words.slice(start, reader.at).join(" "), value });
  }
  return tokens;
}

function splitOrdinal(word) {
  const stem = IRREGULAR_ORDINALS.get(word) ?? word.replace(/ieth$/, "y").replace(/th$/, "");
  return stem !== word && (SMALL.has(stem) || SCALES.has(stem)) ? [stem, "th"] : [word];
}

/** A place in a list of words. Each rule moves past what it reads, or stays and gives null. */
class Reader {
  at = 0;

  constructor(words) {
    this.words = words;
  }

  peek(ahead = 0) {
    return this.words[this.at + ahead] ?? "";
  }

  next() {
    return this.words[this.at++];
  }

  take(word) {
    const found = this.peek() === word;
    if (found) this.at++;
    return found;
  }

  /** Reads "two hundred and five thousand", with scales below `limit` only. */
  number(limit) {
    if (between(1, SCALES.get(this.peek(1)), limit)) this.take("a");
    let value = this.amount();
    let scale = 1;
    while (between(scale, SCALES.get(this.peek()), limit)) {
      scale = SCALES.get(this.next());
      value = value === null ? scale : value * scale;
      const start = this.at;
      const joined = this.take("and");
      const rest = this.number(scale);
      if (rest === null || rest >= scale) this.at = start;
      else if (joined && rest < 1 && scale !== 100) value += rest * scale;
      else value += rest;
    }
    return value;
  }

  /** Reads "five", "three quarters", "one point oh five" or "two and a half". */
  amount() {
    let part = this.fraction();
    if (part !== null) return part;
    const whole = this.small();
    if (this.peek() === "point" && (SMALL.has(this.peek(1)) || DIGITS.test(this.peek(1)))) {
      this.next();
      let digits = "";
      while (SMALL.has(this.peek()) || DIGITS.test(this.peek())) {
        digits += DIGITS.test(this.peek()) ? this.next() : this.small();
      }
      return (whole ?? 0) + Number(`0.${digits}`);
    }
    if (whole === null) return null;
    const start = this.at;
    this.take("and");
    part = this.fraction();
    if (part !== null && part < 1) return whole + part;
    this.at = start;
    return whole;
  }

  /** Reads "half a", "three quarters of a" or "3/4". */
  fraction() {
    const start = this.at;
    const ratio = RATIO.exec(this.peek());
    let value;
    if (ratio) {
      this.next();
      value = Number(ratio[1]) / Number(ratio[2]);
    } else {
      const count = this.take("a") ? null : this.small();
      if (!PARTS.has(this.peek())) {
        this.at = start;
        return null;
      }
      value = (count ?? 1) / PARTS.get(this.next());
    }
    this.take("of");
    this.take("a");
    return value;
  }

  /** Reads a numeral, or a number under a hundred in words. */
  small() {
    if (NUMERAL.test(this.peek())) return Number(this.next().replaceAll(",", ""));
    if (!SMALL.has(this.peek())) return null;
    let value = SMALL.get(this.next());
    if (value >= 20 && between(0, SMALL.get(this.peek()), 10)) value += SMALL.get(this.next());
    return value;
  }
}

function number(text) {
  const tokens = tokenise(
    text.replace(/ (a|one) (third|fourth|fifth|sixth|eighth|tenth)(?= |$)/g, " $1 $2s"),
  );
  const first = tokens.findIndex(isNumeric);
  const last = tokens.findLastIndex(isNumeric);
  if (first < 0) return tokens.length <= 2 ? (IMPLIED.get(word(tokens, 0)) ?? null) : null;
  const after = word(tokens, last + 1);
  if (after === "m" || (after === "th" && first !== last)) return null;
  const value = first === last ? tokens[first].value : runTogether(tokens.slice(first, last + 1));
  return value !== null && ["minus", "negative"].includes(word(tokens, first - 1)) ? -value : value;
}

/** Returns the number that is said in pieces, as in "nineteen eighty four" or "one oh five". */
function runTogether(tokens) {
  const spoken = tokens.every(({ text }) => text.split(" ").every((word) => SMALL.has(word)));
  return spoken ? Number(tokens.map(({ value }) => value).join("")) : null;
}

function ordinal(text) {
  if (/ (?:last|end|bottom|minus|negative)(?= |$)/.test(text)) return null;
  const tokens = tokenise(text.replace(/^(?: the)?(?: number| no)?(?= )/, ""));
  const places = [...tokens.keys()].filter(
    (at) => isNumeric(tokens[at]) && !(tokens[at].text === "one" && word(tokens, at - 1) === "th"),
  );
  if (places.length !== 1) return null;
  if (tokens.length > 1 && word(tokens, places[0] + 1) !== "th") return null;
  const { value } = tokens[places[0]];
  return value !== null && value >= 1 && value % 1 === 0 ? value : null;
}

function duration(text) {
  if (/ (?:minus|negative)(?= |$)/.test(text)) return null;
  const tokens = tokenise(
    text
      .replace(STOPWATCH, "$1 h $2 m $3 s")
      .replace(/ (?:more|extra|whole|full)(?= |$)/g, "")
      .replace(/(?:^| another| next) (second|minute|hour|day|week)(?= |$)/g, " a $1")
      .replace(/ second(?= |$)/g, " seconds"),
  );
  let [total, previous, end] = [null, Infinity, 0];
  for (const [at, token] of tokens.entries()) {
    const unit = UNITS.get(word(tokens, at + 1));
    const count = unit && token.text === "a" ? 1 : token.value;
    if (count === null) {
      if (isNumeric(token) || (UNITS.has(token.text) && at >= end)) return null;
      continue;
    }
    if (total !== null && at !== (word(tokens, end) === "and" ? end + 1 : end)) return null;
    if (unit) {
      if (unit >= previous) return null;
      [total, previous, end] = [(total ?? 0) + count * unit, unit, at + 2];
    } else if (total !== null && count < 1 && previous > 0) {
      [total, previous, end] = [total + count * previous, 0, at + 1];
    } else if (total !== null && count < 60 && (previous === 60 || previous === 3600)) {
      [total, previous, end] = [total + (count * previous) / 60, 0, at + 1];
    } else {
      return null;
    }
  }
  return total;
}

function isNumeric(token) {
  return token.value !== null || ".0123456789".includes(token.text[0]);
}

function word(tokens, at) {
  return tokens[at]?.text ?? "";
}

function between(low, value, high) {
  return value !== undefined && low < value && value < high;
}
