package edgecll;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * JSON as Python reads and writes it. Android's org.json guesses at broken text, so it would take a
 * damaged layer for a good one.
 *
 * <p>A value is a Map, a List, a String, a BigInteger, a Double, a Boolean or null.
 */
final class Json {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_DIGITS = 4300;
  private static final String ESCAPED = "\"\\\b\f\n\r\t", ESCAPES = "\"\\bfnrt";
  private static final String[] WORDS = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
  private static final Object[] MEANINGS = {
    true, false, null, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY
  };
  private static final Pattern WHOLE = Pattern.compile("-?(0|[1-9][0-9]*)");
  private static final Pattern NUMBER =
      Pattern.compile(WHOLE.pattern() + "(\\.[0-9]+)?([eE][-+]?[0-9]+)?");

  private final String text;

  /** The place after what has been read. */
  int at;

  /** Whether an object has given a key twice. Its last value counts. */
  boolean repeatsKey;

  Json(String text, int at) {
    this.text = text;
    this.at = at;
  }

  /** Returns the next value, or throws an IllegalArgumentException. */
  Object read() {
    return value(0);
  }

  static String write(Object value) {
    List<String> parts = new ArrayList<>();
    if (value instanceof Map) {
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
        parts.add(write(entry.getKey()) + ": " + write(entry.getValue()));
      }
      return "{" + Text.join(", ", parts) + "}";
    }
    if (value instanceof List) {
      for (Object each : (List<?>) value) parts.add(write(each));
      return "[" + Text.join(", ", parts) + "]";
    }
    return value instanceof String ? inQuotes((String) value) : String.valueOf(value);
  }

  private static String inQuotes(String string) {
    StringBuilder written = new StringBuilder("\"");
    for (char letter : string.toCharArray()) {
      int escape = ESCAPED.indexOf(letter);
      if (escape >= 0) written.append('\\').append(ESCAPES.charAt(escape));
      else if (letter < ' ') written.append(String.format(Locale.ROOT, "\\u%04x", (int) letter));
      else written.append(letter);
    }
    return written.append('"').toString();
  }

  private Object value(int depth) {
    if (depth > MAX_DEPTH) throw invalid();
    if (take('{')) return object(depth);
    if (take('[')) return list(depth);
    if (take('"')) return string();
    for (int word = 0; word < WORDS.length; word++) {
      if (text.startsWith(WORDS[word], at)) {
        at += WORDS[word].length();
        return MEANINGS[word];
      }
    }
    return number();
  }

  private Map<String, Object> object(int depth) {
    Map<String, Object> object = new LinkedHashMap<>();
    if (take('}')) return object;
    do {
      expect('"');
      String key = string();
      expect(':');
      repeatsKey |= object.containsKey(key);
      object.put(key, value(depth + 1));
    } while (take(','));
    expect('}');
    return object;
  }

  private List<Object> list(int depth) {
    List<Object> list = new ArrayList<>();
    if (take(']')) return list;
    do {
      list.add(value(depth + 1));
    } while (take(','));
    expect(']');
    return list;
  }

  private String string() {
    StringBuilder string = new StringBuilder();
    for (char letter = next(); letter != '"'; letter = next()) {
      if (letter < ' ') throw invalid();
      string.append(letter == '\\' ? escaped() : letter);
    }
    return string.toString();
  }

  private char escaped() {
    char letter = next();
    if (letter == '/') return letter;
    if (ESCAPES.indexOf(letter) >= 0) return ESCAPED.charAt(ESCAPES.indexOf(letter));
    if (letter != 'u') throw invalid();
    int code = 0;
    for (int count = 0; count < 4; count++) {
      char digit = next();
      if (digit > 'f' || Character.digit(digit, 16) < 0) throw invalid();
      code = 16 * code + Character.digit(digit, 16);
    }
    return (char) code;
  }

  private Object number() {
    int start = at;
    while (at < text.length() && "0123456789+-.eE".indexOf(text.charAt(at)) >= 0) at++;
    String number = text.substring(start, at);
    if (number.length() > MAX_DIGITS || !NUMBER.matcher(number).matches()) throw invalid();
    if (WHOLE.matcher(number).matches()) return new BigInteger(number);
    return Double.valueOf(number);
  }

  /** Skips spaces, and then {@code letter} if it comes next. */
  private boolean take(char letter) {
    while (at < text.length() && " \t\n\r".indexOf(text.charAt(at)) >= 0) at++;
    if (at == text.length() || text.charAt(at) != letter) return false;
    at++;
    return true;
  }

  private void expect(char letter) {
    if (!take(letter)) throw invalid();
  }

  private char next() {
    if (at == text.length()) throw invalid();
    return text.charAt(at++);
  }

  private IllegalArgumentException invalid() {
    return new IllegalArgumentException("not valid JSON near character " + (at + 1));
  }
}
