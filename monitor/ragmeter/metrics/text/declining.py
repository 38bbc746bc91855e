"""Tells an answer that declines, such as "I don't have that information"."""

import re
from collections.abc import Iterable

# An answer that gives something first, and only then names a gap, has not declined.
OPENING_CHARACTERS = 160

_SOURCE = r"(?:context|document|passage|source|text|information|excerpt|knowledge base)s?"
_FACTS = r"(?:information|answer|details|data|context|mention|anything)"
_UNABLE = r"(?: cannot| can't| could not| couldn't|(?: am|'m| was)(?: unable|(?: not|n't) able) to)"
# Each begins with a fixed letter where it can, which the search skips ahead to.
DEFAULT_PATTERNS = (
    r"i(?<!\wi)(?:"
    rf" (?:\w+ly )?d(?:o|id)(?: not|n't) (?:know|(?:have|see|find)\b[^.]{{0,40}}{_FACTS})"
    r"|(?: am|'m) not (?:sure|certain)"
    rf"|{_UNABLE} (?:find|answer|locate|determine|provide|help|assist|say|tell)"
    rf"| (?:have|found) no (?:\w+ )?{_FACTS})",
    rf"^(?:\S+ ){{0,6}}{_SOURCE}(?: \w+){{0,3}} (?:do|does|did)(?: not|n't) (?:\w+ly )?"
    r"(?:contain|provide|mention|specify|include|say|state|cover|address|answer)",
    r"no(?<!\wno)(?:t enough| relevant| specific)? (?:information|mention)\b"
    r"(?! (?:is|are|was|will be) (?!available|provided|given|found))",
    r"not possible to (?:determine|answer|say|tell)",
    r"not(?: (?:\w+ly )?(?:mentioned|found|specified|provided|covered|stated|available))?"
    rf" in the (?:\w+ )?{_SOURCE}",
    r"^(?:empty response|no answer|unanswerable|insufficient (?:information|context))\b",
    r"keine (?:\w+ )?(?:informationen|angaben)",
    r"weiß (?:es |ich )?nicht",
    r"nicht beantworten",
    r"je n(?:e (?:sais|dispose|trouve|peux) pas|'ai pas (?:\w+ ){0,2}(?:d'|l')?information)",
    r"no (?:lo sé|puedo responder|(?:tengo|dispongo de|encuentro|hay) (?:\w+ ){0,2}información)",
    r"não (?:sei\b|posso responder|(?:tenho|encontrei|há) (?:\w+ ){0,2}informaç)",
    r"не(?: знаю| могу ответить|т информации)",
    r"我不知道",
    r"无法回答",
    r"没有(?:找到|提供)?(?:相关|足够)的?(?:信息|内容|资料)",
    r"未(?:找到|提供|提及)相关",
    r"わかりません",
    r"分かりません",
    r"情報[がは](?:ありません|見つかりません)",
    r"お答えできません",
)


class Declining:
    """The patterns are searched for in an answer's opening, without regard to case."""

    def __init__(self, patterns: Iterable[str] | None = None) -> None:
        # The text is put in lower case, because a search that ignores case is much slower.
        self._searches = [
            re.compile(pattern, re.NOFLAG if pattern == pattern.lower() else re.IGNORECASE).search
            for pattern in (DEFAULT_PATTERNS if patterns is None else patterns)
        ]

    def __call__(self, response: str) -> bool:
        opening = response.lstrip()[:OPENING_CHARACTERS].lower().replace("’", "'")
        for search in self._searches:  # noqa: SIM110, as any() takes twice as long
            if search(opening):
                return True
        return False
