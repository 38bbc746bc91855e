"""A user's feedback as a number from 0, disliked, to 1, liked."""

from contextlib import suppress

from ragmeter.decode.messages import getter
from ragmeter.decode.names import folded

LIKED = "thumbs_up thumb_up up upvote like liked good positive helpful yes true 👍"
DISLIKED = (
    "thumbs_down thumb_down down downvote dislike disliked bad negative unhelpful not_helpful "
    "no false 👎"
)
WORDS = {folded(word): 1.0 for word in LIKED.split()} | {folded(w): 0.0 for w in DISLIKED.split()}
KEYS = ("score", "value", "rating")
EXPECTED = "a boolean, a number from 0 to 1, or a word such as thumbs_up or thumbs_down"


def rating(value: object) -> float | None:
    """None for anything else, such as a comment or four stars."""
    if isinstance(value, dict):
        value = next((each for each in map(getter(value), KEYS) if each is not None), None)
    if isinstance(value, str):
        with suppress(ValueError):
            return rating(float(value))
        return WORDS.get(folded(value).removeprefix("feedback"))  # as a Protobuf enum has it
    if isinstance(value, int | float) and (0 <= value <= 1 or value == -1):
        return max(0.0, float(value))
    return None
