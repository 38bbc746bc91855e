"""Lists that Python wrote are read back as they were."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ragmeter.decode import cells

texts = st.lists(st.text() | st.text("\\'\"/nxu0 ,\n\0é😀"), max_size=4)


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(texts, st.sampled_from([repr, ascii]), st.sampled_from([", ", " ", "\n "]))
def test_any_list_of_texts_survives_its_repr(items, write, separator):
    assert cells.literal(f"[{separator.join(map(write, items))}]", "field") == items
