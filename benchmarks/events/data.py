"""Downloads the public data that the events are made from, and checks it.

Usage: python -m benchmarks.events.data

The files go into the folder `data` of $RAGMETER_TEST_DATA. One that is already there is only
checked, so you can also copy them in by hand. XQuAD (CC BY-SA 4.0) was labelled by SQuAD's crowd
workers, and MTRAG (Apache-2.0) by IBM's annotators.
"""

import os
from pathlib import Path

import pooch

SHARED = Path(os.getenv("RAGMETER_TEST_DATA", Path(__file__).parents[3] / "shared"))
DATA = SHARED / "data"

HOST = "https://raw.githubusercontent.com"
XQUAD = "google-deepmind/xquad/master"
MTRAG = "IBM/mt-rag-benchmark/be46edaaf658f91fd94defb405fb16e7d0cf7836"
# For each file, its source and its SHA-256.
FILES = {
    "xquad/xquad.en.json": (
        f"{XQUAD}/xquad.en.json",
        "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29",
    ),
    "xquad/xquad.de.json": (
        f"{XQUAD}/xquad.de.json",
        "990b5d746746ed65ed4702ea5f35f99ffa4e2f1c390c07d003642acd937916f9",
    ),
    "xquad/xquad.zh.json": (
        f"{XQUAD}/xquad.zh.json",
        "691d0b3359bc6b8faa8de931dfdfe21d50a65861ae348e32a0d1a0190b0c8835",
    ),
    "mtrag/reference_subset_with_human_evaluations.json": (
        f"{MTRAG}/mtrag-human/evaluations/reference_subset_with_human_evaluations.json",
        "ba8518617eca8dd31cadfcbbec1e3b38464e3c6cea33d902865e4acd05e8673e",
    ),
    "mtrag/un_reference.jsonl": (
        f"{MTRAG}/mtragun-human/generation_tasks/reference.jsonl",
        "68053f709c928570718fd2c88455eccf974746f5bfa2206d7fd39b969acb21d4",
    ),
}


def fetch(folder=DATA, host=HOST):
    for name, (source, digest) in FILES.items():
        target = folder / name
        pooch.retrieve(f"{host}/{source}", digest, target.name, target.parent)
        print(target)


if __name__ == "__main__":
    fetch()
