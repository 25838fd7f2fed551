"""An intent classifier that keeps learning on the device that it runs on."""

import os

from edge_cll.errors import (
    EdgeCllError,
    EdgeCllWarning,
    EncoderError,
    ExportError,
    InputError,
    StoreError,
    StoreNotFoundError,
)
from edge_cll.learner import Learner
from edge_cll.results import Prediction

# ONNX Runtime reads this when it is imported, which is left until it is first needed.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "EdgeCllError",
    "EdgeCllWarning",
    "EncoderError",
    "ExportError",
    "InputError",
    "Learner",
    "Prediction",
    "StoreError",
    "StoreNotFoundError",
]
