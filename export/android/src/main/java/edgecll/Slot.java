package edgecll;

/** The words that fill one of a command's slots. */
public final class Slot {
  public final String name;

  /** The words as they were typed, which stand from {@code start} to {@code end} of the text. */
  public final String text;

  /**
   * For a text slot, a String: the listed value that the words stand for, or else the words. For a
   * number, an ordinal or a duration in seconds, a Double, or null if the words are no such value.
   * For a time or a date, always null. A fixed slot has no words, and may have a Boolean or a List
   * too.
   */
  public final Object value;

  public final int start, end;

  Slot(String name, String text, Object value, int start, int end) {
    this.name = name;
    this.text = text;
    this.value = value;
    this.start = start;
    this.end = end;
  }
}
