FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
# The root file system is read-only, so what is not compiled now is compiled at every start.
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /src
COPY requirements.txt ./
RUN uv venv --no-python-downloads --python python3 /opt/ragmeter
RUN uv pip install --python /opt/ragmeter --require-hashes --requirement requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY monitor monitor
COPY exporters exporters
RUN uv build --wheel --python /opt/ragmeter && uv pip install --python /opt/ragmeter --no-deps dist/*.whl
# Empty builds an image without a reranker. HF_ENDPOINT names a mirror of the Hugging Face hub.
ARG RERANKER_MODEL=cross-encoder/ms-marco-TinyBERT-L2-v2
ARG HF_ENDPOINT
ENV HF_ASSETS_CACHE=/opt/ragmeter/models HF_HUB_DISABLE_TELEMETRY=1
RUN [ -z "$RERANKER_MODEL" ] || /opt/ragmeter/bin/ragmeter fetch-model --set "reranker.model=$RERANKER_MODEL"

FROM python:3.11-slim
COPY --from=build /opt/ragmeter /opt/ragmeter
ENV PATH=/opt/ragmeter/bin:$PATH HOME=/tmp HF_ASSETS_CACHE=/opt/ragmeter/models RAGMETER_HTTP__HOST=0.0.0.0
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["ragmeter"]
CMD ["run"]
