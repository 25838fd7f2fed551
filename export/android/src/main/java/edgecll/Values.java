package edgecll;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Numbers, ordinals and durations from English words or digits. It follows export/python/values.py
 * function by function; the reasons for its rules are there.
 */
final class Values {
  private static final int LONGEST_SPAN = 200;
  private static final double LARGEST = 1e15;

  private static final Map<String, Double> SMALL =
      table(
          "zero|nought|nil|none=0 one=1 two=2 three=3 four=4 five=5 six=6 seven=7 eight=8 nine=9 "
              + "ten=10 eleven=11 twelve=12 thirteen=13 fourteen=14 fifteen=15 sixteen=16 "
              + "seventeen=17 eighteen=18 nineteen=19 twenty=20 thirty=30 forty|fourty=40 "
              + "fifty=50 sixty=60 seventy=70 eighty=80 ninety|ninty=90");
  private static final Map<String, Double> SCALES =
      table(
          "dozen=12 hundred|hundered=100 thousand|grand|k=1e3 lakh=1e5 million|mil=1e6 crore=1e7 "
              + "billion|bn=1e9 trillion=1e12");
  private static final Map<String, Double> PARTS =
      table(
          "half|halves=2 thirds=3 quarter|quarters|fourths=4 fifths=5 sixths=6 sevenths=7 "
              + "eighths=8 ninths=9 tenths=10 hundredths=100");
  private static final Map<String, Double> UNITS =
      table(
          "millisecond|milliseconds|ms=0.001 seconds|sec|secs|s=1 minute|minutes|min|mins|m=60 "
              + "hour|hours|hr|hrs|h=3600 day|days|night|nights|d=86400 week|weeks|wk|wks|w=604800 "
              + "fortnight|fortnights=1209600 month|months=2592000 year|years|yr|yrs=31536000");
  private static final Map<String, Double> IMPLIED =
      table("no|without=0 a|another|single|once=1 pair|twice=2 thrice=3");
  private static final List<String> IRREGULAR_ORDINALS =
      Arrays.asList("first", "second", "third", "fifth", "eighth", "ninth", "twelfth");
  private static final List<String> IRREGULAR_STEMS =
      Arrays.asList("one", "two", "three", "five", "eight", "nine", "twelve");

  private static final Pattern TOKEN =
      Pattern.compile("(?:[0-9]|(?<![a-z.])\\.(?=[0-9]))(?:[0-9.,:/]*[0-9])?|[a-z\u00df-\u024f]+");
  private static final Pattern NUMERAL =
      Pattern.compile("(?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(?:\\.[0-9]+)?|\\.[0-9]+");
  private static final Pattern RATIO = Pattern.compile("([0-9]{1,3})/([1-9][0-9]{0,2})");
  private static final String STOPWATCH = "([0-9]{1,3}):([0-5][0-9]):([0-5][0-9])";
  private static final Pattern VAGUE =
      Pattern.compile(
          " (?:few|several|many|couples|tens|dozens|hundreds|thousands|millions|billions|no idea|"
              + "no limit|no change|below$|a max(?:imum)?$|a minimum$|"
              + "a (?:lot|bit|little|tad|touch|bunch|handful|while))(?= |$)");

  private Values() {}

  /** Returns the value of each name in entries such as "one=1 two|twice=2". */
  private static Map<String, Double> table(String entries) {
    Map<String, Double> values = new HashMap<>();
    for (String entry : entries.split(" ")) {
      String[] pair = entry.split("=");
      for (String name : pair[0].split("\\|")) values.put(name, Double.valueOf(pair[1]));
    }
    return values;
  }

  /** A word, whose value is null, or the run of words that makes one number. */
  private static final class Token {
    final String text;
    final Double value;

    Token(String text, Double value) {
      this.text = text;
      this.value = value;
    }
  }

  /** Returns the number, the ordinal or the seconds that the words give, or else null. */
  static Double typed(String type, String words) {
    String text = normalise(words);
    if (VAGUE.matcher(text).find()) return null;
    Double value = null;
    if (type.equals("number")) value = number(text);
    if (type.equals("ordinal")) value = ordinal(text);
    if (type.equals("duration")) value = duration(text);
    if (value == null || !(Math.abs(value) < LARGEST)) return null;
    MathContext digits = new MathContext(15, RoundingMode.HALF_UP);
    return Double.valueOf(new BigDecimal(value).round(digits).toString());
  }

  /** Returns the words and numerals in lower case, each with one space before it. */
  private static String normalise(String words) {
    if (words.codePointCount(0, words.length()) > LONGEST_SPAN) return "";
    String text = words.replaceAll("[\u00b2\u00b3\u00b9\u00bc-\u00be\u2150-\u215e]", " $0");
    text =
        Normalizer.normalize(text, Normalizer.Form.NFKC)
            .toLowerCase(Locale.ROOT)
            .replace('\u2044', '/')
            .replaceAll("['\u2019]", "")
            .replaceAll(
                "(?:^ *|(?<![a-z0-9%]))[-\u2013\u2212](?=[$\u00a3\u20ac]?\\.?[0-9])", " minus ");
    StringBuilder spaced = new StringBuilder();
    for (Matcher token = TOKEN.matcher(text); token.find(); ) {
      spaced.append(' ').append(token.group());
    }
    return spaced
        .toString()
        .replaceAll(" an(?= |$)", " a")
        .replaceAll("(?: a)? couple(?: of)?(?= |$)", " two")
        .replace(" o clock", " oclock")
        .replaceAll("([0-9]) (?:st|nd|rd)(?= |$)", "$1 th");
  }

  /** Returns the tokens of a normalised text. An ordinal is a number and then the word "th". */
  private static List<Token> tokenise(String text) {
    List<String> words = new ArrayList<>();
    for (String word : text.split(" ")) {
      if (!word.isEmpty()) words.addAll(splitOrdinal(word));
    }
    Reader reader = new Reader(words);
    for (int at = 0; at < words.size(); at++) {
      boolean nearNumber =
          SMALL.containsKey(reader.peek(at - 1)) || SMALL.containsKey(reader.peek(at + 1));
      if (words.get(at).matches("oh?") && nearNumber) words.set(at, "zero");
    }
    List<Token> tokens = new ArrayList<>();
    while (reader.at < words.size()) {
      int start = reader.at;
      Double value = reader.number(Double.POSITIVE_INFINITY);
      if (value == null) reader.at = start + 1;
      StringBuilder run = new StringBuilder(words.get(start));
      for (String word : words.subList(start + 1, reader.at)) run.append(' ').append(word);
      tokens.add(new Token(run.toString(), value));
    }
    return tokens;
  }

  private static List<String> splitOrdinal(String word) {
    int irregular = IRREGULAR_ORDINALS.indexOf(word);
    String regular = word.replaceAll("ieth$", "y").replaceAll("th$", "");
    String stem = irregular < 0 ? regular : IRREGULAR_STEMS.get(irregular);
    boolean known = SMALL.containsKey(stem) || SCALES.containsKey(stem);
    return known && !stem.equals(word) ? Arrays.asList(stem, "th") : Arrays.asList(word);
  }

  /** A place in a list of words. Each rule moves past what it reads, or stays and gives null. */
  private static final class Reader {
    final List<String> words;
    int at;

    Reader(List<String> words) {
      this.words = words;
    }

    String peek(int ahead) {
      return 0 <= at + ahead && at + ahead < words.size() ? words.get(at + ahead) : "";
    }

    String next() {
      return words.get(at++);
    }

    boolean take(String word) {
      boolean found = peek(0).equals(word);
      if (found) at++;
      return found;
    }

    /** Reads "two hundred and five thousand", with scales below {@code limit} only. */
    Double number(double limit) {
      if (between(1, SCALES.get(peek(1)), limit)) take("a");
      Double value = amount();
      double scale = 1;
      while (between(scale, SCALES.get(peek(0)), limit)) {
        scale = SCALES.get(next());
        value = value == null ? scale : value * scale;
        int start = at;
        boolean joined = take("and");
        Double rest = number(scale);
        if (rest == null || rest >= scale) at = start;
        else if (joined && rest < 1 && scale != 100) value += rest * scale;
        else value += rest;
      }
      return value;
    }

    /** Reads "five", "three quarters", "one point oh five" or "two and a half". */
    Double amount() {
      Double part = fraction();
      if (part != null) return part;
      Double whole = small();
      if (peek(0).equals("point") && (SMALL.containsKey(peek(1)) || isDigits(peek(1)))) {
        next();
        StringBuilder digits = new StringBuilder();
        while (SMALL.containsKey(peek(0)) || isDigits(peek(0))) {
          digits.append(isDigits(peek(0)) ? next() : String.valueOf(small().intValue()));
        }
        return (whole == null ? 0 : whole) + Double.parseDouble("0." + digits);
      }
      if (whole == null) return null;
      int start = at;
      take("and");
      part = fraction();
      if (part != null && part < 1) return whole + part;
      at = start;
      return whole;
    }

    /** Reads "half a", "three quarters of a" or "3/4". */
    Double fraction() {
      int start = at;
      Matcher ratio = RATIO.matcher(peek(0));
      double value;
      if (ratio.matches()) {
        next();
        value = Double.parseDouble(ratio.group(1)) / Double.parseDouble(ratio.group(2));
      } else {
        Double count = take("a") ? null : small();
        if (!PARTS.containsKey(peek(0))) {
          at = start;
          return null;
        }
        value = (count == null ? 1 : count) / PARTS.get(next());
      }
      take("of");
      take("a");
      return value;
    }

    /** Reads a numeral, or a number under a hundred in words. */
    Double small() {
      if (NUMERAL.matcher(peek(0)).matches()) return Double.valueOf(next().replace(",", ""));
      if (!SMALL.containsKey(peek(0))) return null;
      double value = SMALL.get(next());
      if (value >= 20 && between(0, SMALL.get(peek(0)), 10)) value += SMALL.get(next());
      return value;
    }
  }

  private static Double number(String text) {
    text = text.replaceAll(" (a|one) (third|fourth|fifth|sixth|eighth|tenth)(?= |$)", " $1 $2s");
    List<Token> tokens = tokenise(text);
    List<Integer> places = new ArrayList<>();
    for (int at = 0; at < tokens.size(); at++) {
      if (isNumeric(tokens.get(at))) places.add(at);
    }
    if (places.isEmpty()) return tokens.size() <= 2 ? IMPLIED.get(word(tokens, 0)) : null;
    int first = places.get(0);
    int last = places.get(places.size() - 1);
    String after = word(tokens, last + 1);
    if (after.equals("m") || (after.equals("th") && first != last)) return null;
    Double value =
        first == last ? tokens.get(first).value : runTogether(tokens.subList(first, last + 1));
    if (value != null && word(tokens, first - 1).matches("minus|negative")) return -value;
    return value;
  }

  /** Returns the number that is said in pieces, as in "nineteen eighty four" or "one oh five". */
  private static Double runTogether(List<Token> tokens) {
    StringBuilder digits = new StringBuilder();
    for (Token token : tokens) {
      if (!SMALL.keySet().containsAll(Arrays.asList(token.text.split(" ")))) return null;
      digits.append(token.value.intValue());
    }
    return Double.valueOf(digits.toString());
  }

  private static Double ordinal(String text) {
    if (text.matches(".* (?:last|end|bottom|minus|negative)(?= |$).*")) return null;
    List<Token> tokens = tokenise(text.replaceFirst("^(?: the)?(?: number| no)?(?= )", ""));
    List<Integer> places = new ArrayList<>();
    for (int at = 0; at < tokens.size(); at++) {
      boolean pronoun = word(tokens, at).equals("one") && word(tokens, at - 1).equals("th");
      if (isNumeric(tokens.get(at)) && !pronoun) places.add(at);
    }
    if (places.size() != 1) return null;
    if (tokens.size() > 1 && !word(tokens, places.get(0) + 1).equals("th")) return null;
    Double value = tokens.get(places.get(0)).value;
    return value != null && value >= 1 && value % 1 == 0 ? value : null;
  }

  private static Double duration(String text) {
    if (text.matches(".* (?:minus|negative)(?= |$).*")) return null;
    List<Token> tokens =
        tokenise(
            text.replaceAll(STOPWATCH, "$1 h $2 m $3 s")
                .replaceAll(" (?:more|extra|whole|full)(?= |$)", "")
                .replaceAll("(?:^| another| next) (second|minute|hour|day|week)(?= |$)", " a $1")
                .replaceAll(" second(?= |$)", " seconds"));
    Double total = null;
    double previous = Double.POSITIVE_INFINITY;
    int end = 0;
    for (int at = 0; at < tokens.size(); at++) {
      Token token = tokens.get(at);
      Double unit = UNITS.get(word(tokens, at + 1));
      Double count = unit != null && token.text.equals("a") ? Double.valueOf(1) : token.value;
      if (count == null) {
        if (isNumeric(token) || (UNITS.containsKey(token.text) && at >= end)) return null;
        continue;
      }
      if (total != null && at != (word(tokens, end).equals("and") ? end + 1 : end)) return null;
      if (unit != null) {
        if (unit >= previous) return null;
        total = (total == null ? 0 : total) + count * unit;
      } else if (total != null && count < 1 && previous > 0) {
        total += count * previous;
      } else if (total != null && count < 60 && (previous == 60 || previous == 3600)) {
        total += count * previous / 60;
      } else {
        return null;
      }
      previous = unit == null ? 0 : unit;
      end = unit == null ? at + 1 : at + 2;
    }
    return total;
  }

  private static boolean isNumeric(Token token) {
    return token.value != null || ".0123456789".indexOf(token.text.charAt(0)) >= 0;
  }

  private static boolean isDigits(String word) {
    return word.matches("[0-9]+");
  }

  private static String word(List<Token> tokens, int at) {
    return 0 <= at && at < tokens.size() ? tokens.get(at).text : "";
  }

  private static boolean between(double low, Double value, double high) {
    return value != null && low < value && value < high;
  }
}
