package edgecll;

import ai.onnxruntime.OnnxJavaType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** The manifest's field {@code personal}, and the two models that it describes. */
final class PersonalManifest {
  /** One of the arrays that the ask model makes of an example, and the lesson model takes. */
  static final class Feature {
    final String name;
    final OnnxJavaType type;

    /** Its first size is 0, and stands for any. */
    final long[] shape;

    Feature(String name, JSONObject given) throws JSONException {
      this.name = name;
      type = given.getString("type").equals("int64") ? OnnxJavaType.INT64 : OnnxJavaType.FLOAT;
      JSONArray sizes = given.getJSONArray("shape");
      shape = new long[sizes.length() + 1];
      for (int at = 1; at < shape.length; at++) shape[at] = sizes.getLong(at - 1);
    }
  }

  final int memory;
  final Set<Integer> stops = new HashSet<>();
  final List<Feature> features = new ArrayList<>();

  /** It has the base's intents, and every slot that the models know. */
  final CommandReader commandReader;

  private final BundleFiles bundle;
  private final JSONObject given;

  PersonalManifest(BundleFiles bundle) throws IOException {
    this.bundle = bundle;
    given = bundle.personal;
    if (given == null) {
      throw new IOException("this bundle cannot learn; export it again with today's edge-cll");
    }
    try {
      memory = given.getInt("memory");
      JSONArray ids = given.getJSONArray("stops");
      for (int at = 0; at < ids.length(); at++) stops.add(ids.getInt(at));
      JSONObject example = given.getJSONObject("example");
      for (Iterator<String> names = example.keys(); names.hasNext(); ) {
        String name = names.next();
        features.add(new Feature(name, example.getJSONObject(name)));
      }
      commandReader = bundle.commandReader.withSlots(given.getJSONArray("slots"));
    } catch (JSONException error) {
      throw BundleFiles.damaged(error);
    }
  }

  /** Returns the model "ask" or "lesson": its own file, and then its parts of model.onnx. */
  byte[] model(String role, byte[] weights) throws IOException {
    try {
      JSONObject entry = given.getJSONObject(role);
      byte[] own = bundle.checkedBytes(entry.getString("file"), entry.getLong("crc32"));
      JSONArray shared = entry.getJSONArray("shared");
      int size = own.length;
      for (int at = 0; at < shared.length(); at++) size += length(shared.getJSONArray(at), weights);
      byte[] model = Arrays.copyOf(own, size);
      for (int at = 0, end = own.length; at < shared.length(); at++) {
        JSONArray range = shared.getJSONArray(at);
        System.arraycopy(weights, range.getInt(0), model, end, length(range, weights));
        end += length(range, weights);
      }
      return model;
    } catch (JSONException error) {
      throw BundleFiles.damaged(error);
    }
  }

  private static int length(JSONArray range, byte[] weights) throws JSONException {
    int start = range.getInt(0), end = range.getInt(1);
    if (start < 0 || end < start || end > weights.length) {
      throw new JSONException(range + " is no part of model.onnx");
    }
    return end - start;
  }
}
