"""The vocabularies of tracers. To add one, declare it in a module here and list it below."""

from ragmeter.decode.traces.conventions import (
    genai,
    haystack,
    langfuse,
    langsmith,
    mlflow,
    openinference,
    openllmetry,
    spring_ai,
    vercel,
)
from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes

# The first that knows a span gives its role. Some misuse GenAI's names, so they come before it.
ALL = (
    openinference.CONVENTION,
    langsmith.CONVENTION,
    langfuse.CONVENTION,
    mlflow.CONVENTION,
    haystack.COMPONENTS,
    haystack.PIPELINES,
    spring_ai.CONVENTION,
    vercel.CONVENTION,
    genai.CONVENTION,
    openllmetry.MODELS,
    openllmetry.CONVENTION,
)
_KINDS = [(each.kind, each) for each in ALL]


def _names(field: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in ALL for name in getattr(each, field)))


INPUTS, OUTPUTS, QUERIES, DOCUMENTS = map(_names, ("inputs", "outputs", "queries", "documents"))
PROMPTS, REPLIES, SESSIONS = map(_names, ("prompts", "replies", "sessions"))
NUMBERED_PROMPTS, NUMBERED_REPLIES = map(_names, ("numbered_prompts", "numbered_replies"))


def role_of(attributes: Attributes, scope: str, cut: bool) -> Role | None:
    raw = attributes.raw
    for key, convention in _KINDS:
        if key in raw and isinstance(kind := attributes.decode(raw[key]), str):
            role = convention.roles.get(kind := kind.lower())
            if role or (convention.role and (role := convention.role(kind, attributes, scope))):
                return role
    for prefix, role in openinference.PREFIXES.items() if cut else ():
        if any(key.startswith(prefix) for key in raw):
            return role
    return None
