"""A cross-encoder that runs in the process. See docs/reranker.md."""

import os

# ONNX Runtime reports its use to Microsoft unless this is set before it is first imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# The tokenizer stays on the calling thread, where its CPU time is counted.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
