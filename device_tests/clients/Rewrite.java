package edgecll;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

/** Shows how the library reads and writes JSON lines, and spells names. It needs no model. */
final class Rewrite {
  public static void main(String[] arguments) {
    Map<?, ?> request = (Map<?, ?>) new Json(new Scanner(System.in).nextLine(), 0).read();
    List<Object> lines = new ArrayList<>(), names = new ArrayList<>();
    for (Object line : (List<?>) request.get("lines")) lines.add(rewrite((String) line));
    for (Object name : (List<?>) request.get("names")) names.add(Text.nameWords((String) name));
    System.out.println(Json.write(Arrays.asList(lines, names)));
  }

  /** Returns the plain text, the marks in code points, and the line as saved; or else the error. */
  private static Object rewrite(String line) {
    Example example;
    try {
      example = ExampleLines.read(line, Collections.emptyList()).get(0);
    } catch (IllegalArgumentException error) {
      return error.getMessage();
    }
    String text = example.sentence.text;
    List<Object> marks = new ArrayList<>();
    for (Mark mark : example.sentence.marks) {
      int start = text.codePointCount(0, mark.start), end = text.codePointCount(0, mark.end);
      marks.add(Arrays.<Object>asList(mark.name, start, end, mark.value));
    }
    return Arrays.<Object>asList(text, marks, example.line());
  }
}
