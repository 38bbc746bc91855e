"""No framework: plain functions under a tracer's decorators, and its wrapper of OpenAI's client."""

import os

import openai

TRACED = {}


def instrument(tracer, provider):
    client = openai.OpenAI(max_retries=0)
    if tracer == "langfuse":
        import langfuse.openai
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter

        langfuse.Langfuse(tracer_provider=provider, span_exporter=OTLPSpanExporter())
        request, retriever = langfuse.observe(), langfuse.observe(as_type="retriever")
    elif tracer == "mlflow":
        import mlflow.openai

        mlflow.openai.autolog()
        request, retriever = mlflow.trace, mlflow.trace(span_type="RETRIEVER")
    else:
        from langsmith import traceable, wrappers

        os.environ |= {"LANGSMITH_TRACING": "true", "LANGSMITH_TRACING_MODE": "otel"}
        client = wrappers.wrap_openai(client)
        request, retriever = traceable, traceable(run_type="retriever")
    TRACED.update(client=client, request=request, retriever=retriever)


def chain(question, chunks):
    @TRACED["retriever"]
    def search(query):
        return [{"page_content": chunk, "metadata": {"score": 0.5}} for chunk in chunks]

    def say(prompt):
        messages = [{"role": "user", "content": prompt}]
        reply = TRACED["client"].chat.completions.create(model="quick", messages=messages)
        return reply.choices[0].message.content

    @TRACED["request"]
    def ask(question):
        context = "\n".join(document["page_content"] for document in search(question))
        answer = say(f"Answer.\n{context}\nQuestion: {question}")
        say(f"Title this conversation: {answer}")
        return answer

    return ask(question)
