package edgecll;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** An example's text without markup, and its marks. Both are checked and trimmed. */
final class Sentence {
  final String text;

  /** In the order spoken. They do not overlap. */
  final List<Mark> marks = new ArrayList<>();

  Sentence(String literal, List<Mark> given) {
    text = Text.strip(Checks.text(literal));
    if (text.isEmpty()) {
      throw new IllegalArgumentException("an example is empty; give a sentence for each example");
    }
    for (Mark mark : given) marks.add(trimmed(literal, mark));
    Collections.sort(marks, (a, b) -> a.start - b.start);
    for (int at = 1; at < marks.size(); at++) {
      if (marks.get(at - 1).end > marks.get(at).start) {
        throw new IllegalArgumentException(
            Text.quoted(text) + " has slots that overlap; give each word one slot at most");
      }
    }
  }

  /** Reads a text with markup. An example of no intent keeps no marks. */
  static Sentence parse(String marked, boolean keepsMarks) {
    Markup parsed = new Markup(Checks.text(marked));
    return new Sentence(parsed.text, keepsMarks ? parsed.marks : Collections.emptyList());
  }

  String markedUp() {
    return Markup.write(text, marks);
  }

  /** Returns the marks in a form that case and spacing do not change. */
  List<Object> comparableMarks() {
    List<Object> forms = new ArrayList<>();
    for (Mark mark : marks) {
      String words = text.substring(mark.start, mark.end).toLowerCase(Locale.ROOT);
      int before = Text.length(Text.join("", Text.words(text.substring(0, mark.start))));
      forms.add(Arrays.<Object>asList(mark.name, Text.words(words), before, mark.value));
    }
    return forms;
  }

  /** Returns a mark without spaces at its ends, placed in the trimmed text. */
  private Mark trimmed(String literal, Mark mark) {
    String name = Checks.slotName(mark.name);
    String words = Text.strip(literal.substring(mark.start, Math.max(mark.start, mark.end)));
    if (words.isEmpty()) {
      throw new IllegalArgumentException(
          Text.quoted(text) + " has a slot without words; check its start and its end");
    }
    int start = Text.skipSpaces(literal, mark.start) - Text.skipSpaces(literal, 0);
    String value = mark.value == null ? "" : Text.strip(Checks.text(mark.value));
    boolean saysMore = !value.isEmpty() && !value.equals(words);
    return new Mark(name, start, start + words.length(), saysMore ? value : null);
  }
}
