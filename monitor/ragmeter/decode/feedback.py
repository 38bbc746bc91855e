"""A user's feedback as a number from 0, disliked, to 1, liked."""

from ragmeter.decode.documents import first_of
from ragmeter.decode.names import folded
from ragmeter.decode.scalars import as_number, int_if_whole

LIKED = "thumbs_up thumb_up up upvote like liked good positive helpful yes true 👍"
DISLIKED = (
    "thumbs_down thumb_down down downvote dislike disliked bad negative unhelpful not_helpful "
    "no false 👎"
)
WORDS = {folded(word): 1.0 for word in LIKED.split()} | {folded(w): 0.0 for w in DISLIKED.split()}
EXPECTED = (
    "a word such as thumbs_up or thumbs_down, or a boolean or a number from 0 to 1 "
    "(in Protobuf, an optional one)"
)


def rating(value: object) -> float | None:
    """None for anything else, such as a comment or stars."""
    if isinstance(value, dict):
        # A `rating` that is a number usually counts stars, where 1 is the worst.
        word = value.get("rating") if folded(value.get("rating")) in WORDS else None
        value = first_of(value.get, ("score", "value")) if word is None else word
    if (number := as_number(value)) is not None:
        return max(0.0, number) if 0 <= number <= 1 or number == -1 else None
    return WORDS.get(folded(value).removeprefix("feedback"))  # as a Protobuf enum has it


def is_blank(value: object) -> bool:
    """As an unrated row of a table is."""
    return not value.strip() if isinstance(value, str) else int_if_whole(value) is None
