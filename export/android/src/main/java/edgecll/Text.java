package edgecll;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Spaces, letters and digits as Python defines them, so that a layer reads the same in both. */
final class Text {
  // First and last of each run of raised, circled and other digits that are not decimal ones
  private static final int[] OTHER_DIGITS = {
    0xb2, 0xb3, 0xb9, 0xb9, 0x1369, 0x1371, 0x19da, 0x19da, 0x2070, 0x2070, 0x2074, 0x2079,
    0x2080, 0x2089, 0x2460, 0x2468, 0x2474, 0x247c, 0x2488, 0x2490, 0x24ea, 0x24ea, 0x24f5, 0x24fd,
    0x24ff, 0x24ff, 0x2776, 0x277e, 0x2780, 0x2788, 0x278a, 0x2792, 0x10a40, 0x10a43,
    0x10e60, 0x10e68, 0x11052, 0x1105a, 0x1f100, 0x1f10a
  };

  private Text() {}

  static boolean isSpace(int code) {
    if (code <= 0x20) return code >= 0x1c || (code >= '\t' && code <= '\r');
    return code == 0x85 || Character.isSpaceChar(code);
  }

  /** Tells whether Python's {@code \w} matches a code point. */
  static boolean isWordPart(int code) {
    int type = Character.getType(code);
    boolean isNumber = type == Character.LETTER_NUMBER || type == Character.OTHER_NUMBER;
    return code == '_' || isNumber || Character.isLetterOrDigit(code);
  }

  static boolean isPrintable(int code) {
    switch (Character.getType(code)) {
      case Character.CONTROL:
      case Character.FORMAT:
      case Character.PRIVATE_USE:
      case Character.SURROGATE:
      case Character.UNASSIGNED:
        return false;
      default:
        return code == ' ' || !isSpace(code);
    }
  }

  /** Returns the first place from {@code at} on that holds no space. */
  static int skipSpaces(String text, int at) {
    while (at < text.length() && isSpace(text.charAt(at))) at++;
    return at;
  }

  static String strip(String text) {
    int start = skipSpaces(text, 0), end = text.length();
    while (end > start && isSpace(text.charAt(end - 1))) end--;
    return text.substring(start, end);
  }

  /** Returns what stands between the spaces. */
  static List<String> words(String text) {
    List<String> words = new ArrayList<>();
    for (int start = skipSpaces(text, 0), end; start < text.length(); ) {
      for (end = start; end < text.length() && !isSpace(text.charAt(end)); ) end++;
      words.add(text.substring(start, end));
      start = skipSpaces(text, end);
    }
    return words;
  }

  static String join(String separator, List<String> parts) {
    StringBuilder joined = new StringBuilder();
    for (int at = 0; at < parts.size(); at++) {
      joined.append(at == 0 ? "" : separator).append(parts.get(at));
    }
    return joined.toString();
  }

  /** Returns the number of code points. */
  static int length(String text) {
    return text.codePointCount(0, text.length());
  }

  /** Shortens a user's text for a one-line message. */
  static String quoted(String text) {
    if (length(text) <= 60) return Json.write(text);
    return Json.write(text.substring(0, text.offsetByCodePoints(0, 57)) + "...");
  }

  /** Spells a name as words: "lights_on" and "LightsOn" give "lights on". */
  static String nameWords(String name) {
    int[] codes = (" " + name + " ").codePoints().toArray();
    StringBuilder spaced = new StringBuilder();
    for (int at = 1; at < codes.length - 1; at++) {
      int before = codes[at - 1], letter = codes[at], after = codes[at + 1];
      // As the N of "SendSMSNow" does
      boolean endsAcronym = Character.isUpperCase(before) && Character.isLowerCase(after);
      boolean startsWord =
          Character.isUpperCase(letter) && (Character.isLowerCase(before) || endsAcronym);
      if (startsWord || isDigit(letter) != isDigit(before)) spaced.append(' ');
      boolean isKept = isWordPart(letter) || isAccent(letter) || "'+#".indexOf(letter) >= 0;
      spaced.appendCodePoint(isKept && letter != '_' ? letter : ' ');
    }
    return join(" ", words(spaced.toString().toLowerCase(Locale.ROOT)));
  }

  private static boolean isDigit(int code) {
    for (int at = 0; at < OTHER_DIGITS.length; at += 2) {
      if (code >= OTHER_DIGITS[at] && code <= OTHER_DIGITS[at + 1]) return true;
    }
    return Character.isDigit(code);
  }

  private static boolean isAccent(int code) {
    int type = Character.getType(code);
    return type == Character.NON_SPACING_MARK
        || type == Character.COMBINING_SPACING_MARK
        || type == Character.ENCLOSING_MARK;
  }
}
