#!/usr/bin/env bash
# Fetches the servers that the tests start, once, into a cache folder.
# Usage: install.sh [NAME...]; without a name, all of them.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${RAGMETER_TEST_SERVERS:-$HOME/.cache/ragmeter-test-servers}
mkdir -p "$cache/bin"

kafka() { # needs Java 17 and Maven
  [ -d "$cache/kafka" ] && return
  mvn --batch-mode --quiet --file "$here/kafka-pom.xml" dependency:copy-dependencies \
    -DoutputDirectory="$cache/kafka.partial"
  mv "$cache/kafka.partial" "$cache/kafka"
}

registry() { # needs Java 17 and Maven
  [ -d "$cache/registry" ] && return
  local partial="$cache/registry.partial"
  mvn --batch-mode --quiet dependency:copy -DoutputDirectory="$partial" \
    -Dartifact=io.apicurio:apicurio-registry-app:2.3.1.Final:tar.gz:all
  tar --extract --directory "$partial" --file "$partial"/*.tar.gz
  rm "$partial"/*.tar.gz
  mv "$partial" "$cache/registry"
}

collector() { # needs Go
  cmp -s "$here/collector-builder.yaml" "$cache/collector-builder.yaml" && return
  local build
  build=$(mktemp -d)
  # Unoptimised, because it is built on every new CI machine and never measured.
  env "dist.output_path=$build" go run go.opentelemetry.io/collector/cmd/builder@v0.165.0 \
    --config "$here/collector-builder.yaml" --skip-compilation
  (cd "$build" && CGO_ENABLED=0 go build -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o "$cache/bin/otelcol" .)
  rm -rf "$build"
  cp "$here/collector-builder.yaml" "$cache"
}

debian() { # one call at a time, since apt does not wait for its lock
  local as_root=(env)
  [ "$EUID" = 0 ] || as_root=(sudo env)
  flock "$cache/apt.lock" "${as_root[@]}" apt-get update -qq
  flock "$cache/apt.lock" "${as_root[@]}" RUNLEVEL=1 DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "$@"
}

prometheus() { # needs Debian or Ubuntu
  hash promtool prometheus-alertmanager 2>/dev/null || debian prometheus prometheus-alertmanager
}

chromium() { # needs Debian
  type -P chromium >/dev/null || debian chromium fonts-liberation
}

kubernetes() { # and docker-compose, to check its file; needs micromamba
  [ -e "$cache/bin/docker-compose" ] && return
  micromamba create --quiet --yes --prefix "$cache/kubernetes" --override-channels \
    --channel conda-forge etcd kubernetes-{server,client}=1.34 kubernetes-helm=4 docker-compose
  ln -sf "$cache"/kubernetes/bin/{etcd,kube-apiserver,kubectl,helm,docker-compose} "$cache/bin"
}

model() { # needs micromamba
  "$here/install-model.sh"
}

[ $# -gt 0 ] || set -- kafka registry collector prometheus chromium kubernetes model
declare -A jobs
for server in "$@"; do
  "$server" &
  jobs[$server]=$!
done
status=0
for server in "$@"; do
  wait "${jobs[$server]}" || { echo "could not install $server" >&2; status=1; }
done
exit $status
