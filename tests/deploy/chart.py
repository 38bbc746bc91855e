"""The chart, and values for it."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from tests.paths import ROOT
from tests.servers.process import program

CHART = ROOT / "helm/ragmeter"
EVERYTHING = Path(__file__).with_name("everything.yaml")
REQUIRED = ("--set=image.repository=ragmeter", "--set=config.kafka.bootstrap_servers=kafka:9092")


def helm(*arguments, values=None):
    """Without a cluster."""
    command = [program("helm", "kubernetes"), *arguments, "--values=-"]
    env, given = os.environ | {"KUBECONFIG": os.devnull}, json.dumps(values or {})
    return subprocess.run(command, input=given, capture_output=True, text=True, env=env)


def render(*flags, values=None, release="ragmeter", required=REQUIRED):
    """The objects, by kind and name."""
    run = helm("template", release, CHART, *required, *flags, values=values)
    assert run.returncode == 0, run.stderr
    documents = filter(None, yaml.load_all(run.stdout, yaml.CSafeLoader))
    return {(one["kind"], one["metadata"]["name"]): one for one in documents}
