package edgecll;

import java.util.ArrayList;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;

/** From the model's {@code commands} and {@code slots} tables to the commands of an answer. */
final class CommandReader {
  /** The names of the model's columns, and of its slots. */
  final List<String> intents, names = new ArrayList<>();

  private final List<String> types = new ArrayList<>();
  private final List<String> values;
  private final FixedSlots fixed;

  /** Takes values.json's list, and has no slots yet. */
  CommandReader(List<String> intents, List<String> values, FixedSlots fixed) {
    this.intents = intents;
    this.values = values;
    this.fixed = fixed;
  }

  /** Returns a reader that also has a manifest's {@code slots}, which an older bundle lacks. */
  CommandReader withSlots(JSONArray slots) throws JSONException {
    CommandReader reader = withLayer(intents, names);
    for (int at = 0; slots != null && at < slots.length(); at++) {
      reader.names.add(slots.getJSONObject(at).getString("name"));
      reader.types.add(slots.getJSONObject(at).getString("type"));
    }
    return reader;
  }

  /** Returns a reader for lists that start with this one's. The further slots are of text. */
  CommandReader withLayer(List<String> allIntents, List<String> allSlots) {
    CommandReader reader = new CommandReader(allIntents, values, fixed);
    reader.names.addAll(allSlots);
    reader.types.addAll(types);
    while (reader.types.size() < allSlots.size()) reader.types.add("text");
    return reader;
  }

  List<Command> read(
      long[][] commandRows,
      long[][] slotRows,
      float[] scores,
      String text,
      List<Tokenizer.Token> tokens) {
    List<Command> commands = new ArrayList<>();
    for (long[] row : commandRows) {
      int column = (int) row[0], first = (int) row[1], after = (int) row[2];
      if (after == 0) break; // Rows of zeros pad both tables.
      int start = tokens.get(first).start, end = tokens.get(after - 1).end;
      commands.add(new Command(intents.get(column), scores[column], start, end));
    }
    for (long[] row : slotRows) {
      int command = (int) row[0], slot = (int) row[1];
      int first = (int) row[2], after = (int) row[3], listed = (int) row[4];
      if (after == 0) break;
      int start = tokens.get(first).start, end = tokens.get(after - 1).end;
      String said = text.substring(start, end), type = types.get(slot);
      String meaning = listed > 0 ? values.get(listed - 1) : said;
      Object value = type.equals("text") ? meaning : Values.typed(type, meaning);
      commands.get(command).slots.add(new Slot(names.get(slot), said, value, start, end));
    }
    for (int at = 0; at < commands.size(); at++) {
      long[] row = commandRows[at];
      if (row.length > 3 && row[3] > 0) fixed.addTo(commands.get(at), (int) row[3]);
    }
    return commands;
  }
}
