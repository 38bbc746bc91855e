"""Tiny cross-encoders with random weights, and their logits worked out in plain NumPy."""

import json
import math
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = [first + second for first in string.ascii_lowercase for second in "aeiou"]
VOCABULARY = {token: n for n, token in enumerate(["<s>", "<pad>", "</s>", "<unk>", *WORDS])}
WIDTH, HEADS, LAYERS, POSITIONS = 32, 4, 2, 66


class Checkpoint:
    def __init__(self, family):
        self.family = family
        self.bert = family == "bert"
        self.head = ("bert.pooler.dense", "classifier")
        if not self.bert:
            self.head = ("classifier.dense", "classifier.out_proj")
        self.config = {
            "architectures": [f"{'Bert' if self.bert else 'XLMRoberta'}ForSequenceClassification"],
            "num_hidden_layers": LAYERS,
            "num_attention_heads": HEADS,
            "max_position_embeddings": POSITIONS,
            "layer_norm_eps": 1e-5,
        }
        self.tokenizer = Tokenizer(models.WordLevel(VOCABULARY, "<unk>"))
        self.tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        self.tokenizer.post_processor = processors.TemplateProcessing(
            single="<s> $A </s>",
            pair="<s> $A </s> $B:1 </s>:1" if self.bert else "<s> $A </s> </s> $B </s>",
            special_tokens=[("<s>", 0), ("</s>", 2)],
        )
        self.weights = {}
        self._rng = np.random.default_rng(0)
        self.logit("ba", "be")  # draws each weight as it is first used

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(self.config))
        self.tokenizer.save(str(folder / "tokenizer.json"))
        save_file(self.weights, folder / "model.safetensors")
        return folder

    def logit(self, question, chunk):
        pair = self.tokenizer.encode(question, chunk)
        name, first = f"{self.family}.embeddings", 0 if self.bert else 2
        states = self._weight(f"{name}.word_embeddings.weight", len(VOCABULARY), WIDTH)[pair.ids]
        states += self._weight(f"{name}.token_type_embeddings.weight", 2, WIDTH)[pair.type_ids]
        positions = self._weight(f"{name}.position_embeddings.weight", POSITIONS, WIDTH)
        states = self._normalize(name, states + positions[first : first + len(pair)])
        for number in range(LAYERS):
            states = self._layer(f"{self.family}.encoder.layer.{number}", states)
        pooled = np.tanh(self._dense(self.head[0], states[0]))
        return self._dense(self.head[1], pooled, 1).item()

    def _layer(self, name, states):
        queries, keys, values = (
            self._dense(f"{name}.attention.self.{part}", states)
            .reshape(len(states), HEADS, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        attention = np.exp(queries @ keys.swapaxes(1, 2) / math.sqrt(WIDTH / HEADS))
        mixed = (attention / attention.sum(-1, keepdims=True) @ values).swapaxes(0, 1)
        mixed = self._dense(f"{name}.attention.output.dense", mixed.reshape(len(states), WIDTH))
        states = self._normalize(f"{name}.attention.output", states + mixed)
        hidden = self._dense(f"{name}.intermediate.dense", states, 2 * WIDTH)
        hidden *= (1 + np.vectorize(math.erf)(hidden / math.sqrt(2))) / 2
        output = self._dense(f"{name}.output.dense", hidden)
        return self._normalize(f"{name}.output", states + output)

    def _dense(self, name, states, outputs=WIDTH):
        weight = self._weight(f"{name}.weight", outputs, states.shape[-1])
        return states @ weight.T + self._weight(f"{name}.bias", outputs)

    def _normalize(self, name, states):
        centred = states - states.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + 1e-5)
        scale = self._weight(f"{name}.LayerNorm.weight", WIDTH, mean=1)
        return scaled * scale + self._weight(f"{name}.LayerNorm.bias", WIDTH)

    def _weight(self, name, *shape, mean=0):
        if name not in self.weights:
            self.weights[name] = self._rng.normal(mean, 0.25, shape).astype(np.float32)
        return self.weights[name]
