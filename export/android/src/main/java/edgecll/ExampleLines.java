package edgecll;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Examples as JSON lines, which a layer saves and {@code edge-cll learn --from} reads. */
final class ExampleLines {
  private static final String ADVICE =
      "write each example on a line of its own, as {\"text\": \"...\", \"intents\": [\"...\"]}";

  private ExampleLines() {}

  /**
   * Returns the examples, or throws an IllegalArgumentException that names the first bad line. The
   * lines of {@code known} examples are not parsed again.
   */
  static List<Example> read(String content, List<Example> known) {
    List<String> lines = split(content);
    Checks.count(lines.size() - Collections.frequency(lines, ""));
    Map<String, Example> parsed = new HashMap<>();
    for (Example example : known) parsed.put(example.line(), example);
    List<Example> examples = new ArrayList<>();
    for (int at = 0; at < lines.size(); at++) {
      String line = lines.get(at);
      if (line.isEmpty()) continue;
      try {
        examples.add(parsed.containsKey(line) ? parsed.get(line) : parse(line));
      } catch (IllegalArgumentException error) {
        throw new IllegalArgumentException("line " + (at + 1) + ": " + error.getMessage());
      }
    }
    return examples;
  }

  /** Returns every line, trimmed and without a byte-order mark. */
  static List<String> split(String content) {
    List<String> lines = new ArrayList<>();
    for (String line : content.replace("\r\n", "\n").replace('\r', '\n').split("\n", -1)) {
      int start = 0;
      while (line.startsWith("\ufeff", start)) start++;
      lines.add(Text.strip(line.substring(start)));
    }
    return lines;
  }

  static String write(List<Example> examples) {
    StringBuilder lines = new StringBuilder();
    for (Example example : examples) lines.append(example.line()).append('\n');
    return lines.toString();
  }

  static String line(Example example) {
    String marked = example.sentence.markedUp();
    boolean readsBack = Text.length(marked) <= Checks.MAX_CHARACTERS;
    Map<String, Object> row = new LinkedHashMap<>();
    row.put("text", readsBack ? marked : example.sentence.text);
    row.put("intents", example.intents);
    if (!readsBack) row.put("slots", spans(example.sentence));
    if (example.correction) row.put("correction", true);
    if (!example.shipped.isEmpty()) row.put("shipped", example.shipped);
    return Json.write(row);
  }

  private static List<Object> spans(Sentence sentence) {
    List<Object> spans = new ArrayList<>();
    for (Mark mark : sentence.marks) {
      Map<String, Object> span = new LinkedHashMap<>();
      span.put("name", mark.name);
      span.put("start", sentence.text.codePointCount(0, mark.start));
      span.put("end", sentence.text.codePointCount(0, mark.end));
      spans.add(span);
    }
    return spans;
  }

  private static Example parse(String line) {
    if (line.indexOf('\0') >= 0) throw bad("it holds NUL bytes; save the file as UTF-8 text");
    if (!line.startsWith("{")) throw bad("not a JSON object; " + ADVICE);
    Json json = new Json(line, 0);
    Map<?, ?> row;
    try {
      row = (Map<?, ?>) json.read();
    } catch (IllegalArgumentException error) {
      throw bad(error.getMessage() + "; " + ADVICE);
    }
    if (json.at < line.length()) throw bad("more follows the JSON object; " + ADVICE);
    if (json.repeatsKey) throw bad("a key is given twice; " + ADVICE);
    Object correction = row.get("correction");
    if (correction != null && !(correction instanceof Boolean)) {
      throw bad("\"correction\" must be true or false, without quotes");
    }
    List<String> intents = intents(row), shipped = names(row.get("shipped"));
    shipped.retainAll(intents);
    Sentence sentence = sentence(row, !intents.isEmpty());
    return new Example(sentence, intents, Boolean.TRUE.equals(correction), shipped);
  }

  private static List<String> intents(Map<?, ?> row) {
    if (!row.containsKey("intent") && !row.containsKey("intents")) {
      throw bad("\"intents\" is missing; " + ADVICE + ", with an empty list for no intent");
    }
    List<String> one = names(row.get("intent")), several = names(row.get("intents"));
    if (several.containsAll(one)) return several;
    if (one.containsAll(several)) return one;
    throw bad("\"intent\" and \"intents\" disagree; keep one of them");
  }

  private static List<String> names(Object given) {
    List<String> names = new ArrayList<>();
    if (given == null) return names;
    for (Object name : given instanceof List ? (List<?>) given : Collections.singleton(given)) {
      names.add(Markup.name(name));
    }
    return Checks.intents(names);
  }

  /** Where a row lists its spans, its text is literal. Python writes Rasa's for a long text. */
  private static Sentence sentence(Map<?, ?> row, boolean keepsMarks) {
    if (!(row.get("text") instanceof String)) throw bad("\"text\" must be a string; " + ADVICE);
    String text = (String) row.get("text");
    if (row.get("slots") == null && row.get("entities") == null) {
      return Sentence.parse(text, keepsMarks);
    }
    List<Mark> marks = marks(text, row, "slots", "name");
    if (marks.isEmpty()) marks = marks(text, row, "entities", "entity");
    return new Sentence(text, keepsMarks ? marks : Collections.emptyList());
  }

  private static List<Mark> marks(String text, Map<?, ?> row, String key, String nameKey) {
    List<Mark> marks = new ArrayList<>();
    if (row.get(key) == null) return marks;
    String shape = "\"" + key + "\" must be a list of {\"" + nameKey + "\", \"start\", \"end\"}";
    if (!(row.get(key) instanceof List)) throw bad(shape);
    Set<String> places = new HashSet<>();
    for (Object each : (List<?>) row.get(key)) {
      if (!(each instanceof Map)) throw bad(shape);
      Map<?, ?> span = (Map<?, ?>) each;
      int start = offset(text, span.get("start")), end = offset(text, span.get("end"));
      String name = Markup.name(span.get(nameKey));
      if (key.equals("slots")) {
        marks.add(new Mark(name, start, end, null));
      } else if (places.add(start + ":" + end)) { // Of several entities on a word, the first wins.
        marks.add(new Mark(name, start, end, Markup.entityValue(span.get("value"))));
      }
    }
    return marks;
  }

  /** Returns the place in UTF-16 units of one that counts code points. pandas writes 4 as 4.0. */
  private static int offset(String text, Object given) {
    double place = given instanceof Number ? ((Number) given).doubleValue() : Double.NaN;
    if (place != Math.rint(place)) {
      throw bad(Text.quoted(text) + " has a slot whose start or end is not a whole number");
    }
    if (place < 0 || place > Text.length(text)) {
      throw bad(Text.quoted(text) + " has a slot outside the text; count code points from 0");
    }
    return text.offsetByCodePoints(0, (int) place);
  }

  private static IllegalArgumentException bad(String problem) {
    return new IllegalArgumentException(problem);
  }
}
