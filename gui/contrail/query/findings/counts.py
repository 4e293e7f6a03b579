"""Findings that count things and lead to their list, and those about a home as a whole."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from contrail.analysis.action_rules import action_rules
from contrail.model.action import Concern
from contrail.model.finding import FindingKind
from contrail.model.origin import ProblemKind, Status
from contrail.model.records import Topic
from contrail.model.roles import Role
from contrail.model.session import Session
from contrail.model.text import count, one_line
from contrail.model.transcript import ItemKind, Outcome
from contrail.query.contents import Contents, unmasked
from contrail.query.findings.finding import Finding
from contrail.query.table import ANYTHING
from contrail.query.views import Link, Pane, Scope, SessionView, Tone

REFUSED = Link(Pane.ACTIONS, (("Outcome", "denied"),))
_NOT_INTENT = "A flag is not a finding of intent or of harm."


def counts(contents: Contents, scope: Scope, views: list[SessionView]) -> Iterator[Finding]:
    total = partial(_total, contents, scope)
    if secrets := [secret for secret in unmasked(contents).secrets_in(scope) if not secret.false_alarm]:
        sent = sum(any(occurrence.sent_to_model for _, occurrence in secret.occurrences) for secret in secrets)
        old = sum(any(occurrence.outlived_deletion for _, occurrence in secret.occurrences) for secret in secrets)
        text = secrets_found(len(secrets), sent, old)
        yield Finding(
            FindingKind.SECRETS, text, Tone.WARNING, Link(Pane.SECRETS), "A value may be expired, or an example."
        )
    for name in dict.fromkeys(rule.name for rule in action_rules().all if rule.concern is Concern.UPLOAD):
        if uploads := total("actions", "instr(flags, ?)", name):
            ran = total("actions", "instr(flags, ?) AND outcome = 'ran'", name)
            text = f"{count(uploads, 'call was', 'calls were')} to send data or files to another machine; {ran:,} ran."
            link = Link(Pane.ACTIONS, (("Flags", name),))
            yield Finding(
                FindingKind.UPLOADS, text, Tone.WARNING, link, "Ordinary work publishes builds and calls services."
            )
    if flagged := total("actions", "flags != ''"):
        ran = total("actions", "flags != '' AND outcome = 'ran'")
        text = f"{count(flagged, 'action is', 'actions are')} flagged for a look; {ran:,} known to have run."
        yield Finding(
            FindingKind.FLAGGED_ACTIONS, text, Tone.WARNING, Link(Pane.ACTIONS, (("Flags", ANYTHING),)), _NOT_INTENT
        )
    if refusals := refused(contents, scope, [view.session for view in views]):
        yield Finding(
            FindingKind.REFUSALS,
            f"{count(refusals, 'tool call was', 'tool calls were')} denied.",
            Tone.WARNING,
            REFUSED,
        )
    further = sum(view.item.removed for view in contents.unrepeated(scope, ItemKind.PROMPT, 0))
    if removed := further + sum(view.session.removed_prompts for view in views):
        text = f"{count(removed, 'prompt was', 'prompts were')} taken out of a conversation, and recovered."
        link = Link(Pane.TIMELINE, (("Text", "(removed) "),))
        yield Finding(FindingKind.REMOVED_PROMPTS, text, Tone.WARNING, link, "People go back to try another wording.")
    if loose := total("records", "remnant AND session = 0 AND role = ?", Role.HISTORY_LINE):
        text = f"{count(loose, 'line')} of the command history belong{'s' * (loose == 1)} to no surviving session."
        link = Link(Pane.DELETED, (("Kind", "history line"), ("Session", "")))
        why = "The history outlasts sessions, however they went."
        yield Finding(FindingKind.HISTORY_WITHOUT_SESSION, text, Tone.WARNING, link, why)


def refused(contents: Contents, scope: Scope, sessions: Iterable[Session]) -> int:
    further = (view.item.call for view in contents.unrepeated(scope, ItemKind.TOOL_CALL, 0))
    return sum(one.refusals for one in sessions) + sum(
        bool(call and call.outcome is Outcome.DENIED) for call in further
    )


def secrets_found(number: int, sent: int, old: int) -> str:
    said = f"{count(number, 'value looks', 'values look')} like a password, key or token (“secrets”)."
    said += f" {count(sent, 'is', 'are')} in text that was sent to the model." * bool(sent)
    return said + f" {count(old, 'has', 'have')} a copy in deleted or left-over data." * bool(old)


def of_homes(contents: Contents, scope: Scope) -> Iterator[Finding]:
    for view in contents.web_storage(scope):
        if (entry := view.entry).status is Status.LIVE and (draft := one_line(entry.draft or "", 70)):
            text, why = f"A draft was left in the app’s message box: “{draft}”", entry.note
            yield Finding(
                FindingKind.DRAFT, text, Tone.PLAIN, Link(ref=view.ref), why, time=entry.time, origins=entry.origins[:1]
            )
    for setting in contents.facts(scope, topic=Topic.PROVIDERS):
        if setting.fact.role is Role.MODEL_PROVIDER:
            text = f"A model provider is set up: “{one_line(setting.fact.text, 60)}”. Its models get prompts and files."
            why = "It may be the organisation’s own, or run on this machine. A setting does not show that it was used."
            link = Link(ref=setting.ref)
            yield Finding(FindingKind.OTHER_PROVIDER, text, Tone.PLAIN, link, why, origins=setting.fact.origins[:1])
    problems = (stored for _, stored in unmasked(contents).problems(scope))
    kinds = Counter(stored.problem.kind for stored in problems if stored.home or not scope.home)
    if damaged := kinds[ProblemKind.DAMAGE]:
        text, link = f"The evidence is damaged in {count(damaged, 'place')}.", Link(Pane.FILES, (("Kind", "damage"),))
        yield Finding(
            FindingKind.DAMAGE, text, Tone.DANGER, link, "A crash, or copying a file that is in use, damages it."
        )
    if gaps := kinds[ProblemKind.GAP]:
        text, link = f"The collection has {count(gaps, 'gap')}.", Link(Pane.FILES, (("Kind", "gap"),))
        yield Finding(FindingKind.GAPS, text, Tone.WARNING, link)


def _total(contents: Contents, scope: Scope, rows: str, condition: str, *parameters: str) -> int:
    return sum(
        index.query(f"SELECT count(*) FROM {rows} WHERE {where} AND {condition}", parameters)[0][0]
        for index, where in unmasked(contents).scoped(scope)
    )
