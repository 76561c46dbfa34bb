"""Finds the sentences of a conversation that state a reason, a choice or a rejected option, with no model."""

import re
from collections.abc import Iterable, Iterator

from jolli_server.records import Evidence, TurnRef
from jolli_server.store.private import Private

_MOST = 8
_CUES = [
    (weight, re.compile(pattern, re.IGNORECASE))
    for weight, pattern in (
        (3, r"\b(because|the reason|that's why|that is why|so that|otherwise|weil|parce que|porque|perché|omdat)\b"),
        (3, r"因为|由于|なぜなら|ため[、に]|때문|потому что|так как"),
        (3, r"\b(chose|chosen|decided?|decision|opted|settled on|went with|go(ing)? with|picked|prefer(red)?)\b"),
        (3, r"\b(rejected|ruled? out|instead of|rather than|trade-?offs?|dead end|(did|does|wo|would)n't work)\b"),
        (3, r"\b(root cause|caused by|turns? out|turned out|did not work)\b|选择|决定|而不是|代わりに|選択|вместо"),
        (3, r"\b(considered|tried|thought (of|about)|could have|alternative|another option)\b.*\b(but|however)\b"),
        (2, r"\b(since (it|the|we|they|this|that|a)|to (avoid|prevent|keep)|instead|too (slow|big|costly|risky))\b"),
        (1, r"\b(must|never|cannot|can't|don't|do not|should(n't)?|simpler|faster|safer|cheaper|would|so)\b"),
    )
]
_NARRATION = re.compile(r"(now |ok(ay)?,? |first,? |next,? )*(let me|i('ll| will) (check|look|read|run))\b", re.I)
_FENCE = re.compile(r"^ *```.*?(^ *```|\Z)", re.MULTILINE | re.DOTALL)
_SENTENCE = re.compile(r"[^\s*#>|-](?:[^\n.!?。！？]|(?<=\be\.g)\.|(?<=\bi\.e)\.|(?<=\bvs)\.|[.!?](?=\S))*[.!?。！？]?")


def evidence(private: Private, turns: Iterable[TurnRef]) -> list[Evidence]:
    """What was asked for, then the strongest statements in the order in which they were made."""
    requests: list[Evidence] = []
    scored: dict[str, tuple[int, int, Evidence]] = {}
    for ref in turns:
        turn = private.turn(ref.id)
        for at, message in enumerate(turn.messages if turn else ()):
            spans = list(_sentences(message.text)) if message.role != "tool" else []
            for start, end in spans:
                sentence = message.text[start:end]
                if (score := _score(sentence) + (message.role == "human")) >= 3:
                    found = Evidence(ref.id, at, start, end, message.role)
                    scored.setdefault(sentence.lower(), (-score, len(scored), found))
            if message.role == "human" and spans and (not requests or (ref.files and len(requests) < 3)):
                end = max(end for _, end in spans if end <= max(spans[0][1], 300))
                requests.append(Evidence(ref.id, at, spans[0][0], min(end, 600), "human", "request"))
    best = [found for *_, found in sorted(sorted(scored.values(), key=lambda s: s[:2])[:_MOST], key=lambda s: s[1])]
    return [request for request in requests if not any(_same(request, found) for found in best)] + best


def locate(private: Private, turns: Iterable[TurnRef], quotations: Iterable[str]) -> list[Evidence]:
    """Where these words were said. Those that nobody said are dropped."""
    wanted = [re.compile(r"\s+".join(map(re.escape, text.split()))) for text in quotations if len(text.strip()) >= 8]
    found = []
    for ref in turns:
        turn = private.turn(ref.id) if wanted else None
        for at, message in enumerate(turn.messages if turn else ()):
            for pattern in list(wanted):
                if match := pattern.search(message.text):
                    found.append(Evidence(ref.id, at, *match.span(), message.role))
                    wanted.remove(pattern)
    return found


def gist(text: str) -> str:
    """The first sentence, and those that give a reason."""
    sentences = [text[start:end] for start, end in _sentences(text)]
    return " ".join(sentence for at, sentence in enumerate(sentences) if not at or _score(sentence) >= 2)


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    prose = _FENCE.sub(lambda fence: " " * len(fence[0]), text)
    for match in _SENTENCE.finditer(prose):
        yield match.start(), match.start() + len(match[0].rstrip())


def _score(sentence: str) -> int:
    if not 8 <= len(sentence) <= 600 or sentence.endswith(("?", "？")) or _NARRATION.match(sentence):
        return 0
    return sum(weight for weight, cue in _CUES if cue.search(sentence))


def _same(one: Evidence, other: Evidence) -> bool:
    return (one.turn, one.message, one.start, one.end) == (other.turn, other.message, other.start, other.end)
