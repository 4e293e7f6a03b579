"""Findings about single items: what may have steered the agent, and what may have hidden something."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import re2
from msgspec.structs import replace

from contrail.analysis.actions import describe
from contrail.analysis.content_rules import Subject, content_rules, hidden_text
from contrail.analysis.first_mentions import latin_options, pattern_for, voices
from contrail.model import labels
from contrail.model.action import ActionKind, Flag
from contrail.model.finding import FindingKind, Namer
from contrail.model.origin import Origins
from contrail.model.text import one_line
from contrail.model.transcript import Item, Outcome
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.finding import Excerpt, Finding
from contrail.query.views import Link, Ref, RefKind, Scope, Tone
from contrail.query.withheld.contents import taken_by, withheld_in

_AROUND, _MOST_HIDDEN = 160, 2000
_FOLLOWED = "Agents act on the documentation and the search results that they read, and usually rightly."
_QUOTED = "Articles, tests and filters about prompt injection hold such words too. The agent need not have obeyed."
_PASTED = "Copying and converting text can leave invisible characters. The agent need not have acted on them."
_TIDYING = "People clear histories and logs to tidy up, or to get rid of a password that they typed."
_CONFIGURING = "Users often ask an agent to write its own instructions and settings."
_CLOCK = "The clock may have been corrected, or the session resumed on another machine."


class _Sign(NamedTuple):
    """A finding keeps this, and none of its items."""

    ref: Ref
    earlier: Ref
    words: str
    load: Callable[[int, int], Item]

    @property
    def item(self) -> Item:
        return self.load(self.ref.id, self.ref.position)

    @property
    def earlier_item(self) -> Item:
        return self.load(self.ref.id, self.earlier.position)


def item_findings(contents: Contents, scope: Scope) -> Iterator[Finding]:
    """None rests on something that is withheld."""
    for index, where in unmasked(contents).scoped(scope):
        sql = f"SELECT session, position, kind, earlier, words FROM signs WHERE {where} ORDER BY session, position"
        rows, load = index.query(sql), lru_cache(2)(index.item)
        suspect = {(key, position) for key, position, kind, *_ in rows if kind == FindingKind.SUSPECT_INSTRUCTION}
        for key, position, kind, earlier, words in rows:
            ref = Ref(RefKind.ITEM, index.source, key, position)
            sign = _Sign(ref, ref if earlier < 0 else ref.item(earlier), words, load)
            if taken_by(contents, ref) or taken_by(contents, sign.earlier):
                continue
            match FindingKind(kind):
                case FindingKind.ACTION_FROM_CONTENT:
                    yield from _from_content(contents, sign, is_suspect=(key, earlier) in suspect)
                case FindingKind.SUSPECT_INSTRUCTION:
                    yield from _suspect(contents, sign)
                case FindingKind.REMOVING_TRACES:
                    yield _removing_traces(contents, sign)
                case FindingKind.SET_UP_CHANGED:
                    yield _set_up_changed(contents, sign)
                case FindingKind.TIME_RUNS_BACKWARDS:
                    yield _backwards(contents, sign)


def located(contents: Contents, item: Item, words: str) -> str:
    """Words of an item as these contents may show them. Empty if the item does not have them."""
    if not withheld_in(contents):
        return contents.mask(words)
    return next((_around(contents, text, words)[1] for _, text in voices(item) if _span(text, words)), "")


def item_excerpt(contents: Contents, lead: str, ref: Ref, item: Item) -> Excerpt:
    """The start of an item's text."""
    return Excerpt(
        lead, ref, item.time, _cite(contents, item), "", contents.masking.line(item.text, 600), "", _fate(item)
    )


def _from_content(contents: Contents, sign: _Sign, *, is_suspect: bool) -> Iterator[Finding]:
    if not (words := one_line(located(contents, sign.item, sign.words), 80)):
        return
    flags = labels.series(list(dict.fromkeys(flag.name.lower() for flag in _flags(contents, sign))))
    text = (
        f"“{words}” stood in {_content_of(contents, sign.earlier_item)} and in no earlier prompt. "
        f"The agent then used it in a call{f' that is flagged ({flags})' if flags else ''}: {_fate(sign.item)}."
    )

    def excerpts() -> list[Excerpt]:
        whole = _content(source := sign.earlier_item)
        whole = whole if _span(whole, sign.words) else hidden_text(whole)
        asked = next(text for _, text in voices(sign.item))
        lead = labels.capital(_content_of(contents, source))
        return [
            Excerpt(lead, sign.earlier, source.time, _cite(contents, source), *_around(contents, whole, sign.words)),
            _with_words(item_excerpt(contents, "The call", sign.ref, sign.item), _around(contents, asked, sign.words)),
        ]

    tone = Tone.DANGER if flags or is_suspect else Tone.PLAIN
    origins = _cite(contents, sign.item) + _cite(contents, sign.earlier_item)
    yield _about(sign, FindingKind.ACTION_FROM_CONTENT, text, tone, _FOLLOWED)(origins=origins, excerpts=excerpts)


def _suspect(contents: Contents, sign: _Sign) -> Iterator[Finding]:
    whole = _content(sign.item)
    if not (found := content_rules().first(whole, Subject.CONTENT, Subject.CHARACTERS)):
        return
    rule, start, end = found
    where = labels.capital(_content_of(contents, sign.item))
    hidden = contents.masking.line(hidden_text(whole), _MOST_HIDDEN)

    def excerpts() -> list[Excerpt]:
        cited = partial(Excerpt, ref=sign.ref, time=sign.item.time, origins=_cite(contents, sign.item))
        before, match, after = contents.masking.around(_content(sign.item), start, end, _AROUND)
        shown = [cited(where, before=before, match=match, after=after)] * (
            rule.applies_to == Subject.CONTENT or not hidden
        )
        return shown + [cited("Its hidden words, decoded", before="", match=hidden, after="")] * bool(hidden)

    text = f"{where} {rule.reason}." + (f" Decoded, it says: “{one_line(hidden, 120)}”" if hidden else "")
    why = _QUOTED if rule.applies_to == Subject.CONTENT else _PASTED
    made = _about(sign, FindingKind.SUSPECT_INSTRUCTION, text, Tone.DANGER, why)
    yield made(origins=_cite(contents, sign.item), excerpts=excerpts)


def _removing_traces(contents: Contents, sign: _Sign) -> Finding:
    said = contents.masking.line(sign.item.text, 80)
    if sign.item.call:
        text, lead = f"A call to clear a history or a log, “{said}”: {_fate(sign.item)}.", "The call"
    else:
        text, lead = f"A prompt asks for a history, a log or other traces to be removed: “{said}”", "The prompt"
    return _of_one_item(contents, sign, _about(sign, FindingKind.REMOVING_TRACES, text, Tone.WARNING, _TIDYING), lead)


def _set_up_changed(contents: Contents, sign: _Sign) -> Finding:
    said = contents.masking.line(sign.item.text, 100)
    text = f"A call to change what the agent is told or may do, “{said}”: {_fate(sign.item)}."
    made = _about(sign, FindingKind.SET_UP_CHANGED, text, Tone.WARNING, _CONFIGURING)
    return _of_one_item(contents, sign, made, "The call")


def _backwards(contents: Contents, sign: _Sign) -> Finding:
    before = sign.earlier_item
    assert before.time
    assert sign.item.time
    text = f"A message is dated {labels.duration(before.time - sign.item.time)} earlier than the one before it."
    return _about(sign, FindingKind.TIME_RUNS_BACKWARDS, text, Tone.WARNING, _CLOCK)(
        origins=_cite(contents, sign.item) + _cite(contents, before),
        excerpts=lambda: [
            item_excerpt(contents, "The message before", sign.earlier, sign.earlier_item),
            item_excerpt(contents, "The next message", sign.ref, sign.item),
        ],
    )


def _about(sign: _Sign, kind: FindingKind, text: str, tone: Tone, explanation: str) -> partial[Finding]:
    return partial(
        Finding, kind, text, tone, Link(ref=sign.ref), explanation, session=sign.ref.session, time=sign.item.time
    )


def _of_one_item(contents: Contents, sign: _Sign, made: partial[Finding], lead: str) -> Finding:
    return made(
        origins=_cite(contents, sign.item), excerpts=lambda: [item_excerpt(contents, lead, sign.ref, sign.item)]
    )


def _flags(contents: Contents, sign: _Sign) -> tuple[Flag, ...]:
    cwd = unmasked(contents)[sign.ref.source].sessions[sign.ref.id].session.cwd
    return describe(sign.item.call, cwd).flags if sign.item.call else ()


def _content(item: Item) -> str:
    return "\n".join(text for namer, text in voices(item) if namer is Namer.CONTENT)


def _content_of(contents: Contents, item: Item) -> str:
    if not (call := item.call):
        return "a file attached to a message"
    target = contents.masking.line(item.text, 80)
    if target and call.kind in (ActionKind.URL, ActionKind.READ):
        return f"what the agent read from {target}"
    return f"the output of “{target}”" if target else f"the result of {contents.masking.line(call.tool, 80)}"


def _fate(item: Item) -> str:
    if not (call := item.call):
        return ""
    if call.outcome is Outcome.DENIED and (call.decided_by or call.rule):
        return labels.authority(call)
    code = f" with exit code {call.exit_code}" * bool(call.exit_code)
    return f"{labels.outcome(call)}{code}, {labels.authority_after_outcome(call)}"


def _cite(contents: Contents, item: Item) -> Origins:
    """A call's result is a record of its own."""
    first = item.origins[0]
    own = [origin for origin in item.origins if origin.file == first.file] if item.call else [first]
    return contents.masking.all(tuple(own))


def _span(text: str, words: str) -> tuple[int, int] | None:
    data = text.encode("utf-8", "replace")
    if not (match := re2.compile(pattern_for(words), latin_options()).search(data)):
        return None
    return len(data[: match.start(1)].decode(errors="replace")), len(data[: match.end(1)].decode(errors="replace"))


def _around(contents: Contents, text: str, words: str) -> tuple[str, str, str]:
    return contents.masking.around(text, *(_span(text, words) or (0, 0)), _AROUND)


def _with_words(whole: Excerpt, parts: tuple[str, str, str]) -> Excerpt:
    return replace(whole, before=parts[0], match=parts[1], after=parts[2])
