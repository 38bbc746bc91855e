#!/usr/bin/env bash
# Fetches llama.cpp and a tiny chat model for it. Needs micromamba.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${RAGMETER_TEST_SERVERS:-$HOME/.cache/ragmeter-test-servers}
[ -f "$cache/model.gguf" ] && exit

micromamba create --yes --quiet --prefix "$cache/llama" --channel conda-forge 'llama.cpp=9222=cpu*'
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --disable-pip-version-check \
  gguf==0.19.0 huggingface-hub safetensors ml-dtypes
HF_HUB_DISABLE_TELEMETRY=1 "$work/venv/bin/python" "$here/make_gguf.py" "$work/model.gguf"
mv "$work/model.gguf" "$cache"
