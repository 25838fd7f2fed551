package edgecll;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OnnxValue;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The inputs of one run. Closing them frees the native tensors that were made for it. */
final class Inputs implements AutoCloseable {
  final Map<String, OnnxTensor> tensors = new HashMap<>();
  private final List<OnnxTensor> owned = new ArrayList<>();
  private final OrtEnvironment runtime = OrtEnvironment.getEnvironment();

  /** Takes a boxed scalar, or an array that is not empty. */
  void put(String name, Object value) throws OrtException {
    own(name, OnnxTensor.createTensor(runtime, value));
  }

  void put(String name, long[] values, long... shape) throws OrtException {
    own(name, OnnxTensor.createTensor(runtime, LongBuffer.wrap(values), shape));
  }

  void put(String name, ByteBuffer values, long[] shape, OnnxJavaType type) throws OrtException {
    own(name, OnnxTensor.createTensor(runtime, values, shape, type));
  }

  /** Takes the outputs of another run, and neither copies nor closes them. */
  void borrow(OrtSession.Result outputs) {
    for (Map.Entry<String, OnnxValue> output : outputs) {
      tensors.put(output.getKey(), (OnnxTensor) output.getValue());
    }
  }

  private void own(String name, OnnxTensor tensor) {
    owned.add(tensor);
    tensors.put(name, tensor);
  }

  @Override
  public void close() {
    for (OnnxTensor tensor : owned) tensor.close();
  }
}
