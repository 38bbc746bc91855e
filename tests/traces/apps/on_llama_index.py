"""LlamaIndex. Each scenario takes a question and the chunks that the model sees."""

from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.llms.openai import OpenAI

FILLER = "Lockers take a coin, which is returned when you leave the building."
MODEL = OpenAI(model="gpt-4o-mini", max_retries=0)


def instrument(tracer, provider):
    if tracer == "openinference":
        from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
    else:
        from opentelemetry.instrumentation.llamaindex import LlamaIndexInstrumentor
    LlamaIndexInstrumentor().instrument(tracer_provider=provider)


class Index(BaseRetriever):
    def __init__(self, chunks):
        super().__init__()
        self.chunks = chunks

    def _retrieve(self, query_bundle):
        return [
            NodeWithScore(node=TextNode(id_=f"c{n}", text=c), score=0.1 if c == FILLER else 0.5)
            for n, c in enumerate(self.chunks)
        ]


def engine(chunks, **options):
    return RetrieverQueryEngine.from_args(Index(chunks), MODEL, **options)


def chain(question, chunks):
    return str(engine(chunks).query(question))


def streamed(question, chunks):
    yield from engine(chunks, streaming=True).query(question).response_gen


def refine(question, chunks):
    return str(engine(chunks, response_mode="refine").query(question))


def cutoff(question, chunks):
    filters = [SimilarityPostprocessor(similarity_cutoff=0.3)]
    return str(engine([FILLER, *chunks], node_postprocessors=filters).query(question))
