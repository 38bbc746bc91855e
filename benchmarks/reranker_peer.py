"""Scores pairs with sentence-transformers. It runs in .venv-reranker; see reranker.py."""

import json
import sys
import time

import torch
from sentence_transformers import CrossEncoder

model_folder, *batch_sizes = sys.argv[1:]
pairs = json.load(sys.stdin)
torch.set_num_threads(1)  # further threads only add CPU time
model = CrossEncoder(model_folder, device="cpu", max_length=512, activation_fn=torch.nn.Identity())
model.predict([("warm", "up")])
seconds = {}
for size in batch_sizes:
    start = time.process_time()
    logits = model.predict(pairs, batch_size=int(size), show_progress_bar=False)
    seconds[size] = time.process_time() - start
json.dump({"logits": logits.tolist(), "cpu": seconds}, sys.stdout)
