import json
import os
import random
import string
import subprocess
import sys
import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import overlap as benchmark
from ragmeter.metrics import overlap
from ragmeter.metrics.overlap import verdicts
from ragmeter.metrics.text.spelling import respell
from ragmeter.model.ranking import average_precision, relevant_share

# A short answer, a reworded answer, the chunk that they draw on, and another on the same topic.
LANGUAGES = {
    "English": (
        "Granite",
        "It was built from local granite after the great flood.",
        "After the great flood, the bridge was built from local granite by the town's masons.",
        "The bridge is closed to lorries, and a ferry crosses the river twice an hour.",
    ),
    "Russian": (
        "Гранита",
        "Его построили из местного гранита после большого наводнения.",
        "После большого наводнения мост был построен из местного гранита городскими мастерами.",
        "Мост закрыт для грузовиков, а паром пересекает реку дважды в час.",
    ),
    "Greek": (
        "γρανίτη",
        "Χτίστηκε από ντόπιο γρανίτη μετά τη μεγάλη πλημμύρα.",
        "Μετά τη μεγάλη πλημμύρα, οι τεχνίτες της πόλης έχτισαν τη γέφυρα από ντόπιο γρανίτη.",
        "Η γέφυρα είναι κλειστή για τα φορτηγά και ένα πορθμείο διασχίζει το ποτάμι.",
    ),
    "Turkish": (
        "İzmir",
        "Büyük selden sonra İzmir taşından yapıldı.",
        "Köprü, büyük selden sonra ustalar tarafından İzmir'den gelen taşlarla yapılmıştır.",
        "Köprü kamyonlara kapalıdır ve nehri saatte iki kez bir feribot geçer.",
    ),
    "Vietnamese": (
        "đá hoa cương",
        "Nó được xây bằng đá hoa cương sau trận lũ lớn.",
        "Sau trận lũ lớn, thợ trong thị trấn đã xây cây cầu bằng đá hoa cương địa phương.",
        "Cây cầu cấm xe tải, và phà qua sông hai lần mỗi giờ.",
    ),
    "Arabic": (
        "جرانيت",
        "بُني من الجرانيت المحلي بعد الفيضان الكبير.",
        "بعد الفيضان الكبير بنى عمال المدينة الجسر من الجرانيت المحلي.",
        "الجسر مغلق أمام الشاحنات، وتعبر العبارة النهر مرتين في الساعة.",
    ),
    "Hindi": (
        "बाढ़",
        "इसे बड़ी बाढ़ के बाद स्थानीय ग्रेनाइट से बनाया गया।",
        "बड़ी बाढ़ के बाद शहर के कारीगरों ने स्थानीय ग्रेनाइट से पुल बनाया था।",
        "पुल ट्रकों के लिए बंद है और नाव हर घंटे दो बार नदी पार करती है।",
    ),
    "Thai": (
        "หินแกรนิต",
        "มันสร้างด้วยหินแกรนิตหลังน้ำท่วมครั้งใหญ่",
        "หลังน้ำท่วมครั้งใหญ่ ช่างในเมืองได้สร้างสะพานด้วยหินแกรนิตจากท้องถิ่น",
        "สะพานปิดไม่ให้รถบรรทุกผ่าน และมีเรือข้ามฟากชั่วโมงละสองเที่ยว",
    ),
    "Chinese": (
        "岩",
        "它是大洪水之后用当地的花岗岩建成的。",
        "大洪水之后，镇上的石匠用当地的花岗岩修建了这座桥。",
        "这座桥禁止卡车通行，渡船每小时过河两次。",
    ),
    "Japanese": (
        "みかげ石",
        "大洪水の後に地元のみかげ石で造られました。",
        "大洪水の後、町の石工たちが地元のみかげ石を使ってこの橋を造った。",
        "この橋はトラックの通行が禁止されており、渡し船が毎時二回出ています。",
    ),
    "Korean": (
        "화강암",
        "큰 홍수가 난 뒤 현지 화강암으로 지어졌습니다.",
        "큰 홍수가 난 뒤에 마을의 석공들이 현지 화강암으로 이 다리를 지었다.",
        "이 다리는 트럭이 다닐 수 없으며 나룻배가 한 시간에 두 번 강을 건넙니다.",
    ),
}
RETYPINGS = {
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "NFKC": lambda text: unicodedata.normalize("NFKC", text),
    "capitals": str.upper,
    "markdown": lambda text: f"\ufeff**{text}**\r\n",
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
}
every_language = pytest.mark.parametrize("texts", LANGUAGES.values(), ids=LANGUAGES)
events = cache(benchmark.load)


def prose(length, seed, letters=string.ascii_lowercase):
    """Made-up words, of which the common ones recur in every text."""
    rng = random.Random(0)
    words = ["".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(5000)]
    weights = [1 / (rank + 3) for rank in range(len(words))]
    return " ".join(random.Random(seed).choices(words, weights, k=length // 4 + 1))[:length]


@every_language
def test_a_short_answer_points_to_its_chunk(texts):
    short, _, used, unused = texts
    assert verdicts(short, [unused, used, ""], None) == [0, 1, 0]


@every_language
def test_a_reworded_answer_points_to_its_chunk(texts):
    _, reworded, used, unused = texts
    first, second = verdicts(reworded, [unused, used], None)
    assert first < 0.3
    assert second > 0.9


@every_language
@pytest.mark.parametrize("retype", RETYPINGS.values(), ids=RETYPINGS)
def test_how_text_is_typed_changes_nothing(texts, retype):
    short, reworded, *chunks = texts
    for response in short, reworded, reworded * 5:
        expected = verdicts(response, chunks, None)
        assert verdicts(retype(response), chunks, None) == expected
        assert verdicts(response, list(map(retype, chunks)), None) == expected


@pytest.mark.parametrize(
    ("response", "chunk"),
    [
        ("5", "It has 5 arches."),
        ("5", "Built in 1985, it is 5m wide."),
        ("1889.", "它建于１８８９年。"),
        ("42", "العدد ٤٢"),
        ("B", "Take vitamin B."),
        ("STRASSE", "die Straße"),
        ("ISPARTA ILI", "Isparta ili"),
        ("office", "the o\ufb03ce"),
        ("hyphen", "a hy\u00adphen"),
        ("Acme", "Try Acme™ today"),
        ("Paris 🎉", "in Paris"),
        ("كَتَبَ", "كتـــب"),
        ("ｶﾞｽ", "都市ガス"),
        ("𠮷", "𠮷野家"),
    ],
)
def test_a_short_answer_is_found(response, chunk):
    assert verdicts(response, [chunk], None) == [1]


@pytest.mark.parametrize(
    ("response", "chunk"),
    [("5", "in 1985"), ("198", "1985"), ("ten", "often"), ("два", "двадцать"), ("水", "氷と永")],
)
def test_part_of_a_word_or_number_is_no_match(response, chunk):
    assert verdicts(response, [chunk], None) == [0]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_every_character_is_spelled_as_its_normal_forms_are(form):
    pairs = ((chr(point), unicodedata.normalize(form, chr(point))) for point in range(0x30000))
    assert [one for one, other in pairs if one != other and respell(one) != respell(other)] == []


def test_the_question_picks_among_chunks_with_the_same_short_answer():
    chunks = ["The ferry has two decks.", "The bridge has two arches.", "The bridge has arches."]
    ferry, bridge, neither = verdicts("two", chunks, "How many arches does the bridge have?")
    assert (bridge, neither) == (1, 0)
    assert ferry < 0.2
    for question in None, "", "?":
        assert verdicts("two", chunks, question) == [1, 1, 0]


@pytest.mark.parametrize(
    "response", ["", " \n", "...", "👍", "❤️", "\u0301", "\ud800", "\U0010ffff"]
)
def test_a_response_without_wording_has_no_verdicts(response):
    assert verdicts(response, ["... 👍"], "Why?") is None


@pytest.mark.parametrize("length", [1, 7, 100, 5000])
def test_blank_chunks_are_irrelevant(length):
    assert verdicts(prose(length, 1), ["", " ", "—"], None) == [0, 0, 0]


def test_no_match_spans_two_chunks():
    assert verdicts("abcdefgh", ["abcd", "efgh"], None) == [0, 0]


def test_line_wrapping_changes_nothing_for_a_long_answer():
    response, chunk = prose(400, 1), prose(100, 1) + prose(1000, 2)
    wrapped = chunk.replace(" ", " \r\n")
    assert verdicts(response, [wrapped], None) == verdicts(response, [chunk], None)


def test_copies_of_a_used_chunk_all_count():
    chunk = prose(1500, 1)
    assert min(verdicts(chunk[:300], [chunk] * 200, None)) > 0.9


def test_a_verdict_does_not_depend_on_rank():
    chunks = [prose(9000, seed) for seed in range(30)]
    response = " ".join(chunk[-40:] for chunk in chunks)
    assert verdicts(response, chunks[::-1], None) == verdicts(response, chunks, None)[::-1]


@pytest.mark.parametrize(
    "letters", [string.ascii_lowercase, "กขคงจชดตทนบปพมยรลวสหอาเแ"], ids=["Latin", "Thai"]
)
def test_pages_of_answer_are_traced_in_bounded_memory(letters):
    text = prose(4_000_000, 1, letters)
    chunks = [text[start : start + 20_000] for start in range(0, len(text), 20_000)]
    used = [0, 3, 77, 199]
    response = "".join(chunks[rank][-2000:] + prose(3000, rank + 2, letters) for rank in used)
    tracemalloc.start()
    result = verdicts(response, chunks, None)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [rank for rank, verdict in enumerate(result) if verdict > 0.5] == used
    assert min(result[rank] for rank in used) > 0.9
    assert sum(result) < len(used) + 0.05 * len(chunks)
    assert peak < 3 * len(text)


any_text = st.text(st.characters()) | st.text("ab 1é水", max_size=300)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(any_text, st.lists(any_text, min_size=1, max_size=4), st.none() | any_text)
def test_any_text_gives_a_chance_per_chunk(response, chunks, question):
    result = verdicts(response, [*chunks, response], question)
    if result is not None:
        assert len(result) == len(chunks) + 1
        assert all(0 <= verdict <= 1 and verdict == round(verdict, 3) for verdict in result)
        assert verdicts(response, [*chunks, response], None)[-1] > 0


def test_another_process_and_threads_give_the_same_verdicts():
    cases = [(reworded, chunks, None) for _, reworded, *chunks in LANGUAGES.values()]
    expected = [verdicts(*case) for case in cases]
    script = (
        "import json, sys; from ragmeter.metrics.overlap import verdicts;"
        "print([verdicts(*case) for case in json.load(sys.stdin)])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        input=json.dumps(cases).encode(),
        env=os.environ | {"PYTHONHASHSEED": "7"},
    )
    assert json.loads(output) == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda case: verdicts(*case), cases * 20)) == expected * 20


class Agreement(NamedTuple):
    gain: float
    mean: float
    labels_mean: float
    share: float
    labels_share: float


def agreement(cases):
    """These responses were written from the labelled passages, so the labels say what they use."""
    scored = [(verdicts, case.labels) for case in cases if (verdicts := case.verdicts())]
    precisions = np.array([list(map(average_precision, pair)) for pair in scored])
    shares = np.array([list(map(relevant_share, pair)) for pair in scored])
    rho = np.corrcoef(precisions.T)[0, 1]
    return Agreement(1 / (1 - rho**2), *precisions.mean(axis=0), *shares.mean(axis=0))


@pytest.mark.parametrize(
    ("corpus", "gain"), [("mtrag", 3), ("xquad-en", 5), ("xquad-de", 5), ("xquad-zh", 5)]
)
def test_scores_follow_the_labels_of_held_out_questions(corpus, gain):
    healthy, degraded = (
        agreement([case for case in events(corpus, noise, 2000) if case.held_out])
        for noise in benchmark.NOISES
    )
    assert min(healthy.gain, degraded.gain) >= gain
    assert healthy.mean - degraded.mean > 0.7 * (healthy.labels_mean - degraded.labels_mean) > 0.1
    for figures in healthy, degraded:
        assert figures.share == pytest.approx(figures.labels_share, abs=0.04)


def test_the_curve_in_use_is_the_fitted_one():
    cases = [case for noise in benchmark.NOISES for case in events("mtrag", noise, 2000)]
    fitted = benchmark.fit([case for case in cases if not case.held_out])
    assert fitted == pytest.approx((overlap.MIDPOINT, overlap.STEEPNESS), rel=0.05)
