#!/usr/bin/env bash
# Builds Prometheus 3 and its promtool from source, as prometheus3 and promtool3. Needs Go.
# The rule tests use them when RAGMETER_TEST_PROMETHEUS=3.
set -euo pipefail
cache=${RAGMETER_TEST_SERVERS:-$HOME/.cache/ragmeter-test-servers}
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cd "$build"
go mod init build
module=github.com/prometheus/prometheus
go get "$module@v0.316.0"
for program in prometheus promtool; do
  CGO_ENABLED=0 go build -mod=mod -tags remove_all_sd -gcflags=all=-dwarf=false -ldflags='-s -w' \
    -o "$cache/bin/${program}3" "$module/cmd/$program"
done
