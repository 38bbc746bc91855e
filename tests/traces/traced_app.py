"""A LangChain retrieval chain that knows nothing of ragmeter, under a real instrumentor.

Usage: traced_app.py openinference|openllmetry ENDPOINT SERVICE. It answers each JSON line on its
standard input. With "pause", it stops between retrieval and answer until another line arrives.
"""

import json
import sys

from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


class Index(BaseRetriever):
    chunks: list[str]

    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(chunk, metadata={"source": "handbook.pdf"}) for chunk in self.chunks]


class Reranker(BaseRetriever):
    index: Index

    def _get_relevant_documents(self, query, *, run_manager):
        return self.index.invoke(query, {"callbacks": run_manager.get_child()})[::-1]


def instrument(name, endpoint, service):
    if name == "openinference":
        from openinference.instrumentation.langchain import LangChainInstrumentor as Instrumentor
    else:
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor as Instrumentor
    provider = TracerProvider(resource=Resource({"service.name": service}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{endpoint}/v1/traces")))
    trace.set_tracer_provider(provider)
    Instrumentor().instrument(tracer_provider=provider)
    return provider


def answer(request, provider):
    def join(documents):
        if request.get("pause"):
            provider.force_flush()
            print("paused", flush=True)
            sys.stdin.readline()
        return "\n\n".join(document.page_content for document in documents)

    retriever = Reranker(index=Index(chunks=request["retrieved_contexts"][::-1]))
    chain = (
        {"context": retriever | RunnableLambda(join), "question": RunnablePassthrough()}
        | ChatPromptTemplate.from_template("{context}\n\nAnswer from the above: {question}")
        | FakeListChatModel(responses=[request["response"]])
        | StrOutputParser()
    )
    chain.invoke(request["user_input"])


if __name__ == "__main__":
    provider = instrument(*sys.argv[1:])
    while line := sys.stdin.readline():
        answer(json.loads(line), provider)
        provider.force_flush()
        print("answered", flush=True)
