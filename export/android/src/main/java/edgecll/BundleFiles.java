package edgecll;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.json.JSONArray;
import org.json.JSONException;
import org.json.JSONObject;

/** A bundle's files, read with the org.json that Android has built in. */
public final class BundleFiles {
  private static final int FORMAT = 1;

  /** Opens one of the bundle's files: {@code name -> assets.open("bundle/" + name)}. */
  public interface Source {
    InputStream open(String name) throws IOException;
  }

  /** In the order of the model's outputs. */
  public final List<String> intents;

  public final float threshold;
  public final Tokenizer tokenizer;
  final CommandReader commandReader;

  /** The manifest's field of that name. It is null in a bundle that cannot learn. */
  final JSONObject personal;

  private final Source source;
  private final int modelBytes, defaultsBytes;
  private final byte[] moreOutputs;

  public BundleFiles(Source source) throws IOException {
    this.source = source;
    try {
      JSONObject manifest = json("manifest.json");
      if (manifest.optInt("format") != FORMAT) {
        throw new IOException(
            "this client reads bundles of format " + FORMAT + ", not " + manifest.opt("format"));
      }
      if (manifest.isNull("wordpiece")) {
        throw new IOException("this client reads only bundles with BERT's tokeniser");
      }
      intents = Collections.unmodifiableList(strings(manifest.getJSONArray("intents")));
      threshold = (float) manifest.getDouble("threshold");
      modelBytes = manifest.getInt("model_bytes");
      defaultsBytes = manifest.getInt("defaults_bytes");
      JSONArray more = manifest.optJSONArray("more_outputs");
      moreOutputs = new byte[more == null ? 0 : more.length()];
      for (int at = 0; at < moreOutputs.length; at++) moreOutputs[at] = (byte) more.getInt(at);
      tokenizer = new Tokenizer(rules(manifest), vocabulary(json("tokenizer.json")));
      FixedSlots fixed = new FixedSlots(manifest.optJSONArray("fixed"));
      commandReader =
          new CommandReader(intents, values(manifest), fixed)
              .withSlots(manifest.optJSONArray("slots"));
      personal = manifest.optJSONObject("personal");
    } catch (JSONException error) {
      throw damaged(error);
    }
  }

  /** The model with all its outputs, and without defaults, which Java's binding cannot override. */
  byte[] model() throws IOException {
    int graphBytes = modelBytes - defaultsBytes;
    byte[] graph = new byte[graphBytes + moreOutputs.length];
    System.arraycopy(moreOutputs, 0, graph, graphBytes, moreOutputs.length);
    return readModel(graph, graphBytes);
  }

  /** All of model.onnx, whose weights the personal models share. */
  byte[] weights() throws IOException {
    return readModel(new byte[modelBytes], modelBytes);
  }

  /** Returns a file, unless its CRC-32 differs from the manifest's. */
  byte[] checkedBytes(String name, long crc32) throws IOException {
    byte[] content = readAll(source.open(name));
    CRC32 checksum = new CRC32();
    checksum.update(content);
    if (checksum.getValue() != crc32) {
      throw new IOException(name + " is changed or from another export; copy the bundle again");
    }
    return content;
  }

  static IOException damaged(JSONException error) {
    return new IOException("the bundle is damaged; export it again", error);
  }

  /** Reads a stream to its end, and closes it. */
  static byte[] readAll(InputStream stream) throws IOException {
    try (InputStream file = stream) {
      ByteArrayOutputStream content = new ByteArrayOutputStream(file.available());
      byte[] block = new byte[8192];
      for (int size; (size = file.read(block)) >= 0; ) content.write(block, 0, size);
      return content.toByteArray();
    }
  }

  /** Fills {@code target} with model.onnx's first {@code size} bytes, and checks its length. */
  private byte[] readModel(byte[] target, int size) throws IOException {
    try (DataInputStream file = new DataInputStream(source.open("model.onnx"))) {
      file.readFully(target, 0, size);
      file.readFully(new byte[modelBytes - size]);
      if (file.read() < 0) return target;
    } catch (EOFException shorter) {
      // Reported below, as a longer file is.
    }
    throw new IOException("model.onnx is cut short or from another export; copy the bundle again");
  }

  private JSONObject json(String name) throws IOException, JSONException {
    return new JSONObject(new String(readAll(source.open(name)), "UTF-8"));
  }

  /** Returns the slots' listed values. A bundle without any has no file for them. */
  private List<String> values(JSONObject manifest) throws IOException, JSONException {
    if (manifest.optInt("values") == 0) return Collections.emptyList();
    byte[] content = checkedBytes("values.json", manifest.getLong("values_crc32"));
    return strings(new JSONArray(new String(content, "UTF-8")));
  }

  private static List<String> strings(JSONArray array) throws JSONException {
    List<String> strings = new ArrayList<>();
    for (int at = 0; at < array.length(); at++) strings.add(array.getString(at));
    return strings;
  }

  private static Tokenizer.Rules rules(JSONObject manifest) throws JSONException {
    JSONObject given = manifest.getJSONObject("wordpiece");
    Tokenizer.Rules rules = new Tokenizer.Rules();
    rules.maxTokens = manifest.getInt("max_tokens");
    rules.lowercase = given.getBoolean("lowercase");
    rules.decompose = given.getBoolean("decompose");
    rules.first = given.getInt("first");
    rules.last = given.getInt("last");
    rules.unknown = given.getInt("unknown");
    rules.longestWord = given.getInt("longest_word");
    rules.prefix = given.getString("prefix");
    rules.kinds = given.getString("kinds");
    JSONArray starts = given.getJSONArray("starts");
    rules.starts = new int[starts.length()];
    for (int at = 0; at < starts.length(); at++) rules.starts[at] = starts.getInt(at);
    if (given.has("replacements")) {
      JSONObject replacements = given.getJSONObject("replacements");
      for (Iterator<String> keys = replacements.keys(); keys.hasNext(); ) {
        String character = keys.next();
        rules.replacements.put(character, replacements.getString(character));
      }
    }
    return rules;
  }

  private static Map<String, Integer> vocabulary(JSONObject tokenizer) throws JSONException {
    JSONObject pieces = tokenizer.getJSONObject("model").getJSONObject("vocab");
    Map<String, Integer> vocabulary = new HashMap<>();
    for (Iterator<String> keys = pieces.keys(); keys.hasNext(); ) {
      String piece = keys.next();
      vocabulary.put(piece, pieces.getInt(piece));
    }
    return vocabulary;
  }
}
