"""Everything that needs torch: the `train` extra."""

import os
from importlib.util import find_spec

from edge_cll.errors import EdgeCllError

if not all(find_spec(package) for package in ("torch", "transformers")):
    raise EdgeCllError(
        'training needs torch and transformers: in the edge-cll folder, run pip install ".[train]"'
    )

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# On import, torch makes a cache folder in the system's temporary one, unless it is shown one that
# is there. Nothing here compiles, so nothing is written to it.
_CACHE = "TORCHINDUCTOR_CACHE_DIR"
_unset = _CACHE not in os.environ
os.environ.setdefault(_CACHE, os.path.dirname(__file__))
try:
    import torch._dynamo  # noqa: F401
    from transformers import ElectraModel  # noqa: F401
except (ImportError, OSError, RuntimeError) as error:  # Such as a CUDA library that is missing.
    raise EdgeCllError(
        f"torch or transformers is installed but does not load ({error}); install them again"
    ) from error
finally:
    if _unset:
        del os.environ[_CACHE]
