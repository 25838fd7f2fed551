package edgecll;

import ai.onnxruntime.OrtException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The inputs of the lesson model, gathered a row at a time. */
final class LessonRows {
  private static final int EXAMPLE = 0, CORRECTION = 1, NAME = 2;

  /** The base's, and then the layer's in order of first appearance. */
  final List<String> intents, slots;

  private final List<Encoding> rows = new ArrayList<>();
  private final List<Integer> kinds = new ArrayList<>();
  private final List<Integer> labels = new ArrayList<>(), spans = new ArrayList<>();

  LessonRows(CommandReader base) {
    intents = new ArrayList<>(base.intents);
    slots = new ArrayList<>(base.names);
  }

  void addExample(Example example, List<Tokenizer.Token> tokens, Encoding encoding) {
    int row = add(encoding, example.correction ? CORRECTION : EXAMPLE, example.intents);
    if (example.intents.isEmpty()) return;
    for (Mark mark : example.sentence.marks) {
      int slot = number(slots, mark.name), first = 1, after = tokens.size() - 1;
      while (first < after && tokens.get(first).end <= mark.start) first++;
      while (first < after && tokens.get(after - 1).start >= mark.end) after--;
      if (first < after) Collections.addAll(spans, row, slot, first, after);
    }
  }

  void addName(String intent, Encoding encoding) {
    add(encoding, NAME, Collections.singletonList(intent));
  }

  void feed(Inputs inputs, List<PersonalManifest.Feature> features) throws OrtException {
    for (PersonalManifest.Feature feature : features) Encoding.join(rows, feature, inputs);
    inputs.put("kinds", longs(kinds), kinds.size());
    inputs.put("labels", longs(labels), labels.size() / 2, 2);
    inputs.put("spans", longs(spans), spans.size() / 4, 4);
  }

  private int add(Encoding encoding, int kind, List<String> names) {
    int row = rows.size();
    rows.add(encoding);
    kinds.add(kind);
    for (String name : names) Collections.addAll(labels, row, number(intents, name));
    return row;
  }

  /** Returns the place of a name, which is added at the end if it is new. */
  private static int number(List<String> names, String name) {
    if (!names.contains(name)) names.add(name);
    return names.indexOf(name);
  }

  private static long[] longs(List<Integer> numbers) {
    long[] longs = new long[numbers.size()];
    for (int at = 0; at < longs.length; at++) longs[at] = numbers.get(at);
    return longs;
  }
}
