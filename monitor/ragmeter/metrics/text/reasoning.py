"""Separates a model's answer from the reasoning that it wrote on the way."""

import re

# A tag in quotes or backticks is being talked about.
_TAG = re.compile(r"<(?<![`\"']<)(/?)(?:think|thinking)>", re.IGNORECASE)


def without_reasoning(response: str) -> str | None:
    """The response itself if it has no reasoning, and None if it has nothing else."""
    if "<" not in response:
        return response
    kept: list[str] = []
    start, opened = 0, None
    for tag in _TAG.finditer(response):
        if not tag[1]:
            opened = tag.start() if opened is None else opened
            continue
        # With no opening tag, the chat template has supplied one before the response.
        kept.append(response[start : start if opened is None else opened])
        start, opened = tag.end(), None
    # A tag that is never closed is reasoning that was cut off, if it begins a line.
    cut_off = opened is not None and not response[start:opened].rpartition("\n")[2].strip()
    if not (kept or cut_off):
        return response
    kept.append(response[start : opened if cut_off else None])
    return "".join(kept).strip() or None
