package edgecll;

/** The words from {@code start} to {@code end} of an example, marked as the slot {@code name}. */
final class Mark {
  final String name;
  final int start, end;

  /** The listed value that the markup gives, or null. A layer keeps it and does not use it. */
  final String value;

  Mark(String name, int start, int end, String value) {
    this.name = name;
    this.start = start;
    this.end = end;
    this.value = value;
  }
}
