"""The shape of a trace, of which any span may be missing."""

from collections.abc import Iterator, Mapping

from ragmeter.decode.traces.span import Span

MAX_DEPTH = 100
WHOLE_TRACE = ""


def inside_a_retriever(span: Span, spans: Mapping[str, Span]) -> bool:
    parent = spans.get(span.parent_id)
    return parent is not None and parent.role == "retriever" and span.start < parent.end


class Tree:
    def __init__(self, spans: Mapping[str, Span]) -> None:
        self.spans = spans
        self._scopes: dict[str, list[str]] = {}
        self._has_entry = any(span.entry for span in spans.values())
        roots = [span.span_id for span in spans.values() if not span.parent_id]
        self._top = [*roots, WHOLE_TRACE] if len(roots) == 1 else [WHOLE_TRACE]

    def scopes(self, span: Span) -> list[str]:
        """The ids of its ancestors, nearest first, as far as they are known; then `WHOLE_TRACE`.

        The root is among them even where the spans in between are missing.
        """
        if (scopes := self._scopes.get(span.parent_id)) is None:
            scopes, scope = [], span.parent_id
            while scope and len(scopes) < MAX_DEPTH:
                scopes.append(scope)
                scope = parent.parent_id if (parent := self.spans.get(scope)) else WHOLE_TRACE
            scopes += [top for top in self._top if top not in scopes and (scopes or not top)]
            self._scopes[span.parent_id] = scopes
        return scopes

    def ancestors(self, span: Span) -> list[Span]:
        return [self.spans[scope] for scope in self.scopes(span) if scope in self.spans]

    def missing_parent(self, span: Span) -> str | None:
        """The id of a span that should be between it and its request's, and is not."""
        for scope in self.scopes(span):
            if span.entry:
                break
            if scope not in self.spans:
                return scope if self._has_entry else None
            span = self.spans[scope]
        return None

    def around(self, span: Span) -> Iterator[Span]:
        """The ancestors that it is part of. A tracer may name a parent that had already ended."""
        return (each for each in self.ancestors(span) if span.start < each.end)
