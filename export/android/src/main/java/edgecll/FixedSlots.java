package edgecll;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The manifest's {@code fixed}: the slots that a command has without words for them. */
final class FixedSlots {
  private final List<List<Slot>> combinations = new ArrayList<>();

  /** Takes null for a bundle that has none. */
  FixedSlots(JSONArray given) throws JSONException {
    for (int number = 0; given != null && number < given.length(); number++) {
      JSONArray slots = given.getJSONArray(number);
      List<Slot> combination = new ArrayList<>();
      for (int at = 0; at < slots.length(); at++) {
        JSONObject slot = slots.getJSONObject(at);
        combination.add(new Slot(slot.getString("name"), "", value(slot.get("value")), 0, 0));
      }
      combinations.add(combination);
    }
  }

  /** Adds the slots of a combination that no words fill. "NAME*" multiplies the slot NAME. */
  void addTo(Command command, int number) {
    for (Slot fixed : combinations.get(number - 1)) {
      boolean isAdded = !fixed.name.endsWith("*");
      for (int at = 0; at < command.slots.size(); at++) {
        Slot slot = command.slots.get(at);
        if (slot.name.equals(fixed.name)) isAdded = false;
        if ((slot.name + "*").equals(fixed.name) && slot.value instanceof Double) {
          double product = Math.rint((Double) slot.value * (Double) fixed.value * 1e9) / 1e9;
          command.slots.set(at, new Slot(slot.name, slot.text, product, slot.start, slot.end));
        }
      }
      if (isAdded) {
        command.slots.add(new Slot(fixed.name, "", fixed.value, command.end, command.end));
      }
    }
  }

  private static Object value(Object json) throws JSONException {
    if (json instanceof Number) return ((Number) json).doubleValue();
    if (!(json instanceof JSONArray)) return json;
    JSONArray given = (JSONArray) json;
    List<Object> parts = new ArrayList<>();
    for (int at = 0; at < given.length(); at++) parts.add(value(given.get(at)));
    return Collections.unmodifiableList(parts);
  }
}
