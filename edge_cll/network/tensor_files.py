"""Read a safetensors file."""

import json
from pathlib import Path

import numpy as np

from edge_cll.arrays import Array

_DTYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1"}


def read_safetensors(path: Path) -> dict[str, Array]:
    """A file's float and int8 tensors.

    The `safetensors` package is not a core dependency, and its numpy reader lacks bfloat16.
    """
    data = np.fromfile(path, np.uint8)
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    arrays = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if entry.get("dtype") in _DTYPES:
            first, last = entry["data_offsets"]
            array = data[start + first : start + last].view(_DTYPES[entry["dtype"]])
            if entry["dtype"] == "BF16":
                array = (array.astype(np.uint32) << 16).view(np.float32)
            arrays[name] = array.reshape(entry["shape"])
    return arrays
