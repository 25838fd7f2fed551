package edgecll;

/**
 * A place where a text has slot markup, or what can only be a slip in it.
 *
 * <p>This is the pattern of edge_cll/markup.py, spelt out. As a regex it would match other letters
 * on Android than on a desktop, and overflow a desktop's stack on a long text.
 */
final class MarkupMatch {
  /** The place of the opening bracket. */
  final int start;

  /** What stands between the brackets. It may hold brackets, one deep. */
  final String words;

  /** What stands in the parentheses. Both are null if JSON follows the words. */
  String name, value;

  boolean isClosed;

  /** The place after the closing parenthesis, or where the JSON starts. */
  int end;

  private final String text;

  private MarkupMatch(String text, int start, int end) {
    this.text = text;
    this.start = start;
    this.end = end;
    words = text.substring(start + 1, end - 1);
  }

  /** Returns the first match from a place on, or null. */
  static MarkupMatch search(String text, int from) {
    for (int at = text.indexOf('[', from); at >= 0; at = text.indexOf('[', at + 1)) {
      MarkupMatch found = at(text, at);
      if (found != null) return found;
    }
    return null;
  }

  /** Returns the match at the opening bracket in this place, or null. */
  static MarkupMatch at(String text, int start) {
    int end = start + 1;
    for (int depth = 1; depth > 0; end++) {
      if (end == text.length()) return null;
      if (text.charAt(end) == ']') depth--;
      if (text.charAt(end) == '[' && ++depth > 2) return null;
    }
    MarkupMatch found = new MarkupMatch(text, start, end);
    return (found.is(end, "(") ? found.readLabel() : found.entityFollows()) ? found : null;
  }

  /** Reads "(name)" or "(name:value)", and tells whether it is that, closed or not. */
  private boolean readLabel() {
    int first = end + 1;
    if (!isWordPart(first) || Character.isDigit(text.codePointAt(first)) || isLink(first)) {
      return false;
    }
    int after = wordEnd(first);
    while (is(after, "-") && isWordPart(after + 1)) after = wordEnd(after + 1);
    name = text.substring(first, after);

    int parenthesis = find("()", after);
    if (is(parenthesis, ")")) {
      isClosed = is(after, ":)");
      if (is(after, ":")) value = text.substring(after + 1, parenthesis);
      end = parenthesis + 1;
      return isClosed;
    }
    boolean isAddress = is(after, "-") || (is(after, "./@") && isWordPart(after + 1));
    return !isAddress && (parenthesis == text.length() || is(parenthesis - 1, "]"));
  }

  private boolean isLink(int first) {
    int after = wordEnd(first);
    while (is(after, "-")) after = wordEnd(after + 1);
    return text.startsWith("mailto:", first) || text.startsWith("://", after);
  }

  /** Tells whether an object with the key "entity" follows, alone or first in a list. */
  private boolean entityFollows() {
    int opening = is(end, "[") ? Text.skipSpaces(text, end + 1) : end;
    if (!is(opening, "{")) return false;
    for (int at = opening + 1; at < text.length() && !is(at, "{}"); at++) {
      int after = at + 1 + "entity".length();
      boolean isKey = is(at, "\"'") && text.startsWith("entity", at + 1) && is(after, "\"'");
      if (isKey && is(Text.skipSpaces(text, after + 1), ":")) return true;
    }
    return false;
  }

  private boolean is(int at, String anyOf) {
    return at < text.length() && anyOf.indexOf(text.charAt(at)) >= 0;
  }

  private int find(String anyOf, int at) {
    while (at < text.length() && !is(at, anyOf)) at++;
    return at;
  }

  private boolean isWordPart(int at) {
    return at < text.length() && Text.isWordPart(text.codePointAt(at));
  }

  private int wordEnd(int at) {
    while (isWordPart(at)) at = text.offsetByCodePoints(at, 1);
    return at;
  }
}
