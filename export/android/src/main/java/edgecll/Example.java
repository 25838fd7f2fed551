package edgecll;

import java.util.HashSet;
import java.util.List;

/** One line of a layer. It never changes. */
final class Example {
  final Sentence sentence;

  /** Empty for no intent. */
  final List<String> intents;

  final boolean correction;

  /** Those of its intents that a base has had. */
  final List<String> shipped;

  private String line;

  Example(Sentence sentence, List<String> intents, boolean correction, List<String> shipped) {
    this.sentence = sentence;
    this.intents = intents;
    this.correction = correction;
    this.shipped = shipped;
  }

  /** Returns it as it is saved. Every lesson saves every line, so this is worked out once. */
  String line() {
    if (line == null) line = ExampleLines.line(this);
    return line;
  }

  Example withIntents(List<String> others) {
    return new Example(sentence, others, correction, shipped);
  }

  /** Tells whether another example of the same sentence has the same intents and marks. */
  boolean teachesAs(Example other) {
    return new HashSet<>(intents).equals(new HashSet<>(other.intents))
        && sentence.comparableMarks().equals(other.sentence.comparableMarks());
  }
}
