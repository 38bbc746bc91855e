"""Changes in what users ask."""

import math
from collections import Counter, defaultdict

import numpy as np
import regex

from ragmeter.analysis.causes.evidence import SUPPORTING, examples, quoted
from ragmeter.analysis.estimate import Mask, Values
from ragmeter.analysis.report import Cause
from ragmeter.analysis.traffic import Traffic

# A question floods with this share and number of the events, and this many times its old share.
FLOOD_SHARE, FLOOD_EVENTS, FLOOD_FACTOR = 0.05, 20, 4
FLOODS_NAMED = 3

FOLDS = 5
# A new group holds the questions whose words are more typical of the later side than those of all
# but this share of the earlier questions.
EARLIER_SHARE = 0.1
# Stricter than for other causes, because the folds share what they learn from.
GROUP_Z = 5
# The least growth of a group that scores lower than the rest, and of any other.
LEAST_GROWTH, LARGE_GROWTH = 0.03, 0.1
# It does not account for a change of which the other questions show this part.
OTHERS_PART = 2 / 3
WORDS_NAMED = 6

# In a script without spaces, two characters stand for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[[\p{{L}}\p{{M}}\d]--[{_UNSPACED}]]{{2,}}", regex.V1)
_CHARACTER_PAIR = regex.compile(f"[{_UNSPACED}]{{2}}")


def repeated_questions(traffic: Traffic) -> tuple[list[Cause], Traffic]:
    """Also gives the traffic without them, since they distort every other figure."""
    before = Counter(row.question for row in traffic.rows_before)
    after = Counter(row.question for row in traffic.rows_after)
    causes, floods = [], set()
    for question, count in after.most_common(FLOODS_NAMED):
        share, earlier = count / after.total(), before[question] / before.total()
        if count >= FLOOD_EVENTS and share >= max(FLOOD_SHARE, FLOOD_FACTOR * earlier):
            row = next(row for row in traffic.rows_after if row.question == question)
            summary = (
                f"One question, {quoted(row.excerpt.question or str(row.excerpt.event_id))}, "
                f"makes up {share:.0%} of the events, up from {earlier:.0%}."
            )
            causes.append(Cause("repeated_question", summary, examples(traffic, [row])))
            floods.add(question)
    rest = np.array([row.question not in floods for row in traffic.rows])
    return causes, traffic.only(rest) if floods and rest[traffic.after].any() else traffic


def question_mix(traffic: Traffic) -> tuple[list[Cause], bool]:
    """A group of questions that grew, told from the others by its words alone.

    Also says whether it can account for a change in the scores. What users ask always drifts, and
    that must not excuse a drop that the other questions have too.
    """
    words = [
        set() if row.question in traffic.pairs else _words(row.excerpt.question or "")
        for row in traffic.rows
    ]
    lateness = _lateness(traffic, words)
    worded = np.array(list(map(bool, words)))
    if not (worded & traffic.before).any():
        return [], False
    group = worded & (lateness > np.quantile(lateness[worded & traffic.before], 1 - EARLIER_SHARE))
    # Tested among these alone, or it would also grow when fewer questions are repeats.
    among_worded = traffic.change(np.where(worded, group, np.nan)).overall
    share = traffic.change(group.astype(float))
    lower, scores = _scores_of(traffic, group)
    if among_worded.z < GROUP_Z or share.overall.value < (LEAST_GROWTH if lower else LARGE_GROWTH):
        return [], False
    rising = _rising_words(traffic, words)
    summary = (
        f"Questions with words such as {', '.join(map(quoted, rising))} grew from "
        f"{share.before:.0%} to {share.after:.0%} of the events{scores}."
    )
    typical = np.array([not each.isdisjoint(rising) for each in words])
    shown = examples(traffic, traffic.select(group & typical & traffic.after))
    return [Cause("question_mix", summary, shown, words=rising)], _accounts(traffic, group)


def _accounts(traffic: Traffic, group: Mask) -> bool:
    if traffic.retriever_held or not traffic.lead:
        return True
    scores = traffic.scores(traffic.lead)
    whole, others = (
        traffic.change(each).overall for each in (scores, np.where(group, np.nan, scores))
    )
    return not abs(others.value) >= OTHERS_PART * abs(whole.value)  # NaN if there are no others


def _words(question: str) -> set[str]:
    folded = question.casefold()
    pairs = [] if folded.isascii() else _CHARACTER_PAIR.findall(folded, overlapped=True)
    return {*_WORD.findall(folded), *pairs}


def _counts(traffic: Traffic, words: list[set[str]], among: Mask) -> Counter[str]:
    """In how many clusters each word occurs."""
    clusters = defaultdict[int, set[str]](set)
    for index in np.flatnonzero(among).tolist():
        clusters[traffic.clusters[index]] |= words[index]
    return Counter(word for each in clusters.values() for word in each)


def _lateness(traffic: Traffic, words: list[set[str]]) -> Values:
    """Naive Bayes's odds that a question is from the later side, learned from other clusters."""
    folds, lateness = traffic.clusters % FOLDS, np.zeros(len(words))
    for fold in range(FOLDS):
        before = _counts(traffic, words, traffic.before & (folds != fold))
        after = _counts(traffic, words, traffic.after & (folds != fold))
        ratio = (after.total() + 1) / (before.total() + 1)
        odds = {w: math.log((after[w] / ratio + 1) / (before[w] + 1)) for w in [*before, *after]}
        for index in np.flatnonzero(folds == fold).tolist():
            known = (odds.get(word, 0) for word in words[index])
            lateness[index] = math.fsum(known) / math.sqrt(len(words[index]) or 1)
    return lateness


def _rising_words(traffic: Traffic, words: list[set[str]]) -> list[str]:
    before, after = _counts(traffic, words, traffic.before), _counts(traffic, words, traffic.after)
    ratio = after.total() / before.total()

    def surprise(word: str) -> tuple[float, str]:
        expected = ratio * (before[word] + 1)
        return -(after[word] - expected) / math.sqrt(after[word] + ratio * expected), word

    return sorted(after, key=surprise)[:WORDS_NAMED]


def _scores_of(traffic: Traffic, group: Mask) -> tuple[bool, str]:
    """Whether the group scores lower than the other questions, and a clause with both scores."""
    if not traffic.lead:
        return False, ""
    scores = traffic.scores(traffic.lead)
    own = traffic.mean(scores, group & traffic.after)
    rest = traffic.mean(scores, ~group & traffic.after)
    if not (own.clusters and rest.clusters):
        return False, ""
    clause = f", and score {own.value:.2f} where the others score {rest.value:.2f}"
    return (own - rest).z <= -SUPPORTING, clause
