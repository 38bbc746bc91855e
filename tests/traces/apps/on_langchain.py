"""LangChain and LangGraph. Each scenario takes a question and the chunks that the model sees."""

import os
import tempfile
from typing import TypedDict

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph

FILLER = "Lockers take a coin, which is returned when you leave the building."
CONFIG = {"callbacks": []}
MODELS = {name: ChatOpenAI(model=name, max_retries=0) for name in ("quick", "slow", "broken")}


def instrument(tracer, provider):
    if tracer == "openinference":
        from openinference.instrumentation.langchain import LangChainInstrumentor

        LangChainInstrumentor().instrument(tracer_provider=provider)
    elif tracer == "openllmetry":
        from opentelemetry.instrumentation.langchain import LangchainInstrumentor

        LangchainInstrumentor().instrument(tracer_provider=provider)
    elif tracer == "langfuse":
        from langfuse import Langfuse
        from langfuse.langchain import CallbackHandler
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        Langfuse(tracer_provider=provider, span_exporter=OTLPSpanExporter())
        CONFIG["callbacks"].append(CallbackHandler())
    elif tracer == "mlflow":
        import mlflow.langchain

        mlflow.langchain.autolog()
    elif tracer == "langsmith":
        os.environ |= {"LANGSMITH_TRACING": "true", "LANGSMITH_TRACING_MODE": "otel"}
    elif tracer == "openlit":
        import openlit

        with tempfile.NamedTemporaryFile("w", suffix=".json") as prices:
            print("{}", file=prices, flush=True)
            openlit.init(
                pricing_json=prices.name,
                disable_metrics=True,
                disable_events=True,
                disabled_instrumentors=["fastapi", "starlette", "asgi", "haystack", "llama_index"],
            )


class Index(BaseRetriever):
    chunks: list[str]

    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(chunk, metadata={"score": 0.5}) for chunk in self.chunks]


def joined(documents):
    return "\n\n".join(document.page_content for document in documents)


def step(instruction, model="quick"):
    return ChatPromptTemplate.from_template(instruction) | MODELS[model] | StrOutputParser()


def answering(model="quick"):
    return step("Answer from these passages.\n\n{context}\n\nQuestion: {question}", model)


GRADER = step("Grade whether these passages help.\n\n{context}\n\nQuestion: {question}")


def rag(retriever, model="quick"):
    context = retriever | RunnableLambda(joined)
    return {"context": context, "question": RunnablePassthrough()} | answering(model)


def chain(question, chunks):
    return rag(Index(chunks=chunks)).invoke(question, CONFIG)


def streamed(question, chunks):
    return rag(Index(chunks=chunks)).stream(question, CONFIG)


def slow(question, chunks):
    return rag(Index(chunks=chunks), "slow").invoke(question, CONFIG)


def slow_streamed(question, chunks):
    return rag(Index(chunks=chunks), "slow").stream(question, CONFIG)


def plain_calls(question, chunks):
    context = joined(Index(chunks=chunks).invoke(question, CONFIG))
    pieces = MODELS["quick"].stream(f"Answer.\n{context}\nQuestion: {question}", CONFIG)
    return "".join(piece.content for piece in pieces)


def search(question, chunks):
    return str(len(Index(chunks=chunks).invoke(question, CONFIG)))


def hybrid(question, chunks):
    def fuse(legs):
        found = {document.page_content: document for leg in legs.values() for document in leg}
        return [found[chunk] for chunk in chunks]

    words, vectors = Index(chunks=[FILLER, *chunks[1:]]), Index(chunks=chunks[:2][::-1])
    legs = RunnableParallel(words=words, vectors=vectors)
    return rag(legs | RunnableLambda(fuse)).invoke(question, CONFIG)


def cutoff(question, chunks):
    def keep_close(documents):
        return [document for document in documents if document.page_content != FILLER]

    return rag(Index(chunks=[FILLER, *chunks]) | keep_close).invoke(question, CONFIG)


def twenty(question, chunks, count=20):
    """One parent over many questions, of which every second one has the chunks reversed."""

    def evaluate(question):
        orders = (chunks[::-1] if number % 2 else chunks for number in range(count))
        return [rag(Index(chunks=order)).invoke(question) for order in orders][-1]

    return RunnableLambda(evaluate).invoke(question, CONFIG)


def thousand(question, chunks):
    return twenty(question, chunks, 1_000)


class State(TypedDict, total=False):
    question: str
    context: str
    answer: str
    text: str
    grade: str
    title: str
    next: str


def graph(question, chunks, *nodes):
    def retrieve(state):
        return {"context": joined(Index(chunks=chunks).invoke(state["question"]))}

    steps = [(f"node{n}", RunnableParallel({key: each})) for n, (key, each) in enumerate(nodes)]
    builder = StateGraph(State).add_sequence([retrieve, *steps]).add_edge(START, "retrieve")
    return builder.compile().invoke({"question": question}, CONFIG)["question"]


def afterthoughts(question, chunks, key="answer"):
    return graph(
        question,
        chunks,
        (key, answering()),
        ("grade", GRADER),
        ("title", step(f"Title this conversation: {{question}} {{{key}}}")),
        ("next", step(f"Suggest what to ask next.\n\n{{context}}\n\n{{{key}}}")),
    )


def unnamed_answer(question, chunks):
    return afterthoughts(question, chunks, "text")


def outage(question, chunks):
    return graph(question, chunks, ("grade", GRADER), ("answer", answering("broken")))


def agent(question, chunks):
    @tool(response_format="content_and_artifact")
    def look_up(query: str):
        """Searches the handbook."""
        documents = [Document(chunk) for chunk in chunks]
        return joined(documents), documents

    state = create_agent(MODELS["quick"], [look_up]).invoke({"messages": [question]}, CONFIG)
    return state["messages"][-1].content
