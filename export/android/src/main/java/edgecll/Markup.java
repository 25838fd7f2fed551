package edgecll;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * Reads and writes slot markup, as in "wake me in [an hour](duration)", as edge_cll/markup.py does.
 *
 * <p>Other brackets are plain text. A backslash in front of would-be markup makes it plain text
 * too. There, and nowhere else, two backslashes stand for one.
 */
final class Markup {
  /** The text without its markup. */
  final String text;

  /** Not yet checked. */
  final List<Mark> marks = new ArrayList<>();

  /** Parses a text, and refuses broken markup. */
  Markup(String marked) {
    StringBuilder plain = new StringBuilder();
    int position = 0;
    for (MarkupMatch found; (found = MarkupMatch.search(marked, position)) != null; ) {
      int backslashes = backslashesBefore(marked, found.start);
      plain.append(marked, position, found.start - backslashes + backslashes / 2);
      if (backslashes % 2 == 1) {
        plain.append('[');
        position = found.start + 1;
      } else {
        position = readMark(marked, found, plain);
      }
    }
    text = plain.append(marked, position, marked.length()).toString();
  }

  /** Returns a text with markup for its marks, so that parsing gives both back. */
  static String write(String text, List<Mark> marks) {
    // From right to left, since what follows a bracket decides whether it needs a backslash.
    int lastEnd = marks.isEmpty() ? 0 : marks.get(marks.size() - 1).end;
    String written = prepend(text.substring(lastEnd), "");
    for (int at = marks.size() - 1; at >= 0; at--) {
      Mark mark = marks.get(at);
      String before = text.substring(at == 0 ? 0 : marks.get(at - 1).end, mark.start);
      String doubled = backslashes(backslashesBefore(before, before.length()));
      String form = writeMark(text.substring(mark.start, mark.end), mark);
      written = prepend(before, doubled + form + written);
    }
    return written;
  }

  /** Returns the value of one of Rasa's entity objects as Python prints it, or null. */
  static String entityValue(Object value) {
    if (value instanceof Double) return decimal((Double) value);
    return name(value);
  }

  /** Returns a string, or a whole number as one. For anything else it returns null. */
  static String name(Object value) {
    return value instanceof String || value instanceof BigInteger ? value.toString() : null;
  }

  /** Adds the mark that was found, appends its words to {@code plain}, and returns its end. */
  private int readMark(String marked, MarkupMatch found, StringBuilder plain) {
    String words = found.words, name = found.name, value = found.value;
    int end = found.end;
    if (MarkupMatch.search(words, 0) != null) {
      throw broken(marked, "one slot stands inside another");
    }
    if (name == null) {
      Json json = new Json(marked, end);
      Map<?, ?> entity = readEntity(marked, json);
      if (entity.get("words") instanceof String) words = (String) entity.get("words");
      name = name(entity.get("entity"));
      value = entityValue(entity.get("value"));
      end = json.at;
      if (name == null) throw broken(marked, "the entity has no name");
    } else if (!found.isClosed) {
      throw broken(marked, "a closing parenthesis is missing");
    }
    if (Text.strip(words).isEmpty()) throw broken(marked, "a slot has no words");
    marks.add(new Mark(name, plain.length(), plain.length() + words.length(), value));
    plain.append(words);
    return end;
  }

  private static Map<?, ?> readEntity(String marked, Json json) {
    try {
      Object entity = json.read();
      return (Map<?, ?>) (entity instanceof List ? ((List<?>) entity).get(0) : entity);
    } catch (IllegalArgumentException error) {
      throw broken(marked, "what follows the words is not valid JSON");
    }
  }

  private static IllegalArgumentException broken(String marked, String cause) {
    return new IllegalArgumentException(
        Text.quoted(marked)
            + " has broken slot markup: "
            + cause
            + "; write [words](name) or [words]{\"entity\": \"name\"},"
            + " or put a backslash before a bracket that is plain text");
  }

  /** Returns plain text in front of what is {@code written}, with its would-be markup escaped. */
  private static String prepend(String literal, String written) {
    String whole = literal + written;
    for (int at = literal.lastIndexOf('['); at >= 0; at = literal.lastIndexOf('[', at - 1)) {
      if (MarkupMatch.at(whole, at) == null) continue;
      String escape = backslashes(backslashesBefore(whole, at) + 1);
      whole = whole.substring(0, at) + escape + whole.substring(at);
    }
    return whole;
  }

  /** Returns the shortest form of markup that reads back as this mark. */
  private static String writeMark(String words, Mark mark) {
    String label = mark.value == null ? mark.name : mark.name + ":" + mark.value;
    String brief = "[" + words + "](" + label + ")";
    if (label.codePoints().allMatch(Text::isPrintable) && readsAs(brief, words, mark)) return brief;
    Map<String, String> entity = new LinkedHashMap<>();
    entity.put("entity", mark.name);
    if (mark.value != null) entity.put("value", mark.value);
    String full = "[" + words + "]" + Json.write(entity);
    if (readsAs(full, words, mark)) return full;
    // Brackets that do not pair up cannot stand between ours, so the JSON holds the exact words.
    entity.put("words", words);
    return "[" + words.replace("[", "").replace("]", "") + "]" + Json.write(entity);
  }

  private static boolean readsAs(String form, String words, Mark mark) {
    try {
      Markup parsed = new Markup(form);
      if (!parsed.text.equals(words) || parsed.marks.size() != 1) return false;
      Mark read = parsed.marks.get(0);
      return read.end - read.start == words.length()
          && read.name.equals(mark.name)
          && Objects.equals(read.value, mark.value);
    } catch (IllegalArgumentException error) {
      return false;
    }
  }

  private static int backslashesBefore(String text, int place) {
    int start = place;
    while (start > 0 && text.charAt(start - 1) == '\\') start--;
    return place - start;
  }

  private static String backslashes(int count) {
    return new String(new char[count]).replace('\0', '\\');
  }

  private static String decimal(double number) {
    if (Double.isNaN(number)) return "nan";
    if (Double.isInfinite(number)) return number > 0 ? "inf" : "-inf";
    if (number == 0) return Double.toString(number);
    BigDecimal digits = BigDecimal.valueOf(number).stripTrailingZeros();
    int exponent = digits.precision() - digits.scale() - 1;
    if (exponent >= -4 && exponent < 16) {
      return digits.setScale(Math.max(1, digits.scale())).toPlainString();
    }
    String mantissa = digits.scaleByPowerOfTen(-exponent).toPlainString();
    return mantissa + String.format(Locale.ROOT, "e%+03d", exponent);
  }
}
