"""Haystack. Each scenario takes a question and the chunks that the model sees."""

from haystack import Document, Pipeline, component, tracing
from haystack.components.builders import ChatPromptBuilder
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.components.joiners import DocumentJoiner
from haystack.dataclasses import ChatMessage

FILLER = "Lockers take a coin, which is returned when you leave the building."
TEMPLATE = "Answer.\n{% for d in documents %}{{ d.content }}\n{% endfor %}Question: {{ query }}"


def instrument(tracer, provider):
    if tracer == "openinference":
        from openinference.instrumentation.haystack import HaystackInstrumentor

        HaystackInstrumentor().instrument(tracer_provider=provider)
    else:
        from haystack_integrations.tracing.opentelemetry import OpenTelemetryTracer

        tracing.enable_tracing(OpenTelemetryTracer(provider.get_tracer("haystack")))


@component
class FixedRetriever:
    def __init__(self, scores):
        self.scores = scores

    @component.output_types(documents=list[Document])
    def run(self, query: str):
        return {"documents": [Document(content=c, score=s) for c, s in self.scores.items()]}


def answer(question, legs, top_k=None):
    pipeline = Pipeline()
    builder = ChatPromptBuilder([ChatMessage.from_user(TEMPLATE)], required_variables="*")
    pipeline.add_component("prompt", builder)
    pipeline.add_component("model", OpenAIChatGenerator(model="quick", max_retries=0))
    pipeline.connect("prompt", "model")
    if top_k:
        pipeline.add_component("joiner", DocumentJoiner(top_k=top_k))
        pipeline.connect("joiner", "prompt.documents")
    for number, scores in enumerate(legs):
        pipeline.add_component(f"leg{number}", FixedRetriever(scores))
        pipeline.connect(f"leg{number}", "joiner" if top_k else "prompt.documents")
    return pipeline.run({"query": question})["model"]["replies"][0].text


def chain(question, chunks):
    return answer(question, [dict.fromkeys(chunks, 0.5)])


def hybrid(question, chunks):
    ranked = [(chunk, 1 / rank) for rank, chunk in enumerate(chunks, 1)]
    return answer(question, [dict([*ranked[1:], (FILLER, 0.01)]), dict(ranked[:2])], len(chunks))
