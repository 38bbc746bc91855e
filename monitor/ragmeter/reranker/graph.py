"""Builds the ONNX graph of a BERT or XLM-RoBERTa cross-encoder from its weights.

The graph takes one pair at a time, so no work goes into padding or masks. Its inputs are `tokens`
and `segments`, each of shape [1, length], and its output is `logit`.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Weights = Callable[[str], NDArray[Any]]
"""Gives a tensor by its name in the checkpoint."""

_FUSED = "com.microsoft"  # ONNX Runtime's own operators
_IR_VERSION, _OPSET = 10, 20


class Architecture(NamedTuple):
    prefix: str
    pooler: str
    classifier: str
    first_position: int


ARCHITECTURES = {
    "BertForSequenceClassification": Architecture("bert", "bert.pooler.dense", "classifier", 0),
    "XLMRobertaForSequenceClassification": Architecture(
        "roberta", "classifier.dense", "classifier.out_proj", 2
    ),
}


def build(architecture: Architecture, config: Mapping[str, Any], weights: Weights) -> ModelProto:
    graph = _Graph(config, weights)
    states = graph.embeddings(f"{architecture.prefix}.embeddings", architecture.first_position)
    layers = config["num_hidden_layers"]
    for number in range(layers):
        name = f"{architecture.prefix}.encoder.layer.{number}"
        states = graph.layer(name, states, last=number == layers - 1)
    pooled = graph.node("Tanh", graph.exact_dense(architecture.pooler, states))
    return graph.model(graph.exact_dense(architecture.classifier, pooled))


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, config: Mapping[str, Any], weights: Weights) -> None:
        self._config = config
        self._weights = weights
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def embeddings(self, name: str, first_position: int) -> str:
        # Half precision halves the largest table, and moves no score.
        table = self._weights(f"{name}.word_embeddings.weight").astype(np.float16)
        words = self.node("Cast", self.node("Gather", table, "tokens"), to=TensorProto.FLOAT)
        kinds = self.node(
            "Gather", self._tensor(f"{name}.token_type_embeddings.weight"), "segments"
        )
        places = self._tensor(f"{name}.position_embeddings.weight")[None, first_position:]
        positions = self._leading(places, self.node("Shape", "tokens", start=1))
        return self._add_and_normalize(name, self.node("Add", words, kinds), positions)

    def layer(self, name: str, states: str, *, last: bool) -> str:
        keys = self._int8_dense(f"{name}.attention.self.key", states)
        values = self._int8_dense(f"{name}.attention.self.value", states)
        dense = self._int8_dense
        if last:
            # The classifier reads only the first token, so the others need not be worked out.
            states, dense = self._leading(states, np.array([1])), self.exact_dense
        queries = dense(f"{name}.attention.self.query", states)
        heads = self._config["num_attention_heads"]
        mixed = self.node(
            "MultiHeadAttention", queries, keys, values, num_heads=heads, domain=_FUSED
        )
        mixed = dense(f"{name}.attention.output.dense", mixed)
        states = self._add_and_normalize(f"{name}.attention.output", mixed, states)
        hidden = self.node("Gelu", dense(f"{name}.intermediate.dense", states), domain=_FUSED)
        output = dense(f"{name}.output.dense", hidden)
        return self._add_and_normalize(f"{name}.output", output, states)

    def exact_dense(self, name: str, states: str) -> str:
        product = self.node("MatMul", states, self._tensor(f"{name}.weight").T)
        return self.node("Add", product, self._tensor(f"{name}.bias"))

    def model(self, logit: str) -> ModelProto:
        self._nodes.append(helper.make_node("Identity", [logit], ["logit"]))
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT32, [1, "length"])
            for name in ("tokens", "segments")
        ]
        output = helper.make_tensor_value_info("logit", TensorProto.FLOAT, [1, 1, 1])
        graph = helper.make_graph(self._nodes, "cross-encoder", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)

    def _int8_dense(self, name: str, states: str) -> str:
        """Weights in 8 bits, with a scale for each output."""
        weight = self._tensor(f"{name}.weight").T
        scales = np.maximum(np.abs(weight).max(axis=0), np.finfo(np.float32).eps) / 127
        levels = np.rint(weight / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        bias = self._tensor(f"{name}.bias")
        return self.node(
            "DynamicQuantizeMatMul", states, levels, scales, zeros, bias, domain=_FUSED
        )

    def _add_and_normalize(self, name: str, states: str, skipped: str) -> str:
        scale, bias = (self._tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        total = self.node("Add", states, skipped)
        epsilon = self._config.get("layer_norm_eps", 1e-12)
        return self.node("LayerNormalization", total, scale, bias, epsilon=epsilon)

    def _leading(self, states: str | NDArray[Any], count: str | NDArray[Any]) -> str:
        """The first `count` tokens."""
        return self.node("Slice", states, np.array([0]), count, np.array([1]))

    def _tensor(self, name: str) -> NDArray[np.float32]:
        return self._weights(name).astype(np.float32)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name
