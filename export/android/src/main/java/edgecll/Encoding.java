package edgecll;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the ask model makes of one sentence. It lies on the Java heap, and needs no closing. */
final class Encoding {
  /** False if the encoder knows no word of the sentence. */
  final boolean readable;

  private final Map<String, ByteBuffer> bytes = new HashMap<>();
  private final Map<String, Long> lengths = new HashMap<>();

  Encoding(OrtSession.Result outputs, List<PersonalManifest.Feature> features) throws OrtException {
    readable = (Boolean) outputs.get("readable").get().getValue();
    for (PersonalManifest.Feature feature : features) {
      OnnxTensor tensor = (OnnxTensor) outputs.get(feature.name).get();
      boolean isEmpty = tensor.getInfo().getNumElements() == 0; // It then has no memory to copy.
      bytes.put(feature.name, isEmpty ? ByteBuffer.allocate(0) : tensor.getByteBuffer());
      lengths.put(feature.name, tensor.getInfo().getShape()[0]);
    }
  }

  /** Adds one feature of all the rows to the inputs, joined along its first axis. */
  static void join(List<Encoding> rows, PersonalManifest.Feature feature, Inputs inputs)
      throws OrtException {
    long[] shape = feature.shape.clone();
    int size = 0;
    for (Encoding row : rows) {
      shape[0] += row.lengths.get(feature.name);
      size += row.bytes.get(feature.name).remaining();
    }
    ByteBuffer joined = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    ByteBuffer writer = joined.duplicate();
    for (Encoding row : rows) writer.put(row.bytes.get(feature.name).duplicate());
    inputs.put(feature.name, joined, shape, feature.type);
  }
}
