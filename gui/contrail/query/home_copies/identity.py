"""What tells a home from every other, apart from its sessions. Nothing here is masked.

Settings do not: an organisation gives many people the same, and so does a new installation.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from msgspec import Struct, field

from contrail.index.reader import Index
from contrail.index.schema import NO_SESSION, RecordType
from contrail.model.origin import Origin
from contrail.model.records import Fact, Topic, WebEntry
from contrail.model.times import FILE_TIME
from contrail.model.values import UUID

FILE_TIMES = (FILE_TIME, FILE_TIME.as_upper_bound())
"""These change when a file is copied."""
_TOPICS = (Topic.ACCOUNTS, Topic.VERSIONS, Topic.MACHINE, Topic.SETTINGS, Topic.BROWSER, Topic.HISTORY, Topic.DRAFTS)
"""The times of others, such as a repository's, can be a server's."""
_RANDOM = re.compile(f"{UUID}|[0-9a-f]{{32}}", re.IGNORECASE)
_OWN_WORDS = 20
"""Many people type the same, if it is shorter."""


class Identity(Struct):
    records: dict[Hashable, Origin] = field(default_factory=dict)
    """Sign-in tokens, random ids, typed words, and what the machine's own clock dated."""
    logins: set[str] = field(default_factory=set)

    def shared_with(self, other: "Identity") -> list[Hashable]:
        """Nothing, unless it is at least half of what the one with less has, and a sign-in could be the same."""
        shared = [name for name in self.records if name in other.records]
        others = self.logins and other.logins and self.logins.isdisjoint(other.logins)
        return [] if others or 2 * len(shared) < min(len(self.records), len(other.records)) else shared


def identities(index: Index) -> defaultdict[int, Identity]:
    """By home."""
    found: defaultdict[int, Identity] = defaultdict(Identity)
    sign_in_files = set()
    sql = (
        f"SELECT home, pointer FROM records WHERE session = {NO_SESSION} "
        f"AND (type = {RecordType.WEB:d} OR topic IN ({','.join('?' * len(_TOPICS))}))"
    )
    for home, pointer in index.stream(sql, _TOPICS):
        record = index.record(pointer)
        if isinstance(record, Fact) and record.topic is Topic.ACCOUNTS:
            found[home].logins.add(record.text.casefold())
            sign_in_files.add(record.origins[0].file)
        if isinstance(record, Fact | WebEntry) and (name := _name(record)):
            found[home].records[name] = record.origins[0]
    for secret in index.summary.secrets:
        for one in map(index.occurrence, secret.pointers):
            if one.session == NO_SESSION and one.origins[0].file in sign_in_files:
                found[one.home].records[secret.match.value] = one.origins[0]
    return found


def _name(record: Fact | WebEntry) -> Hashable:
    """None if another home could well have the same."""
    if isinstance(record, WebEntry):
        text, typed, has_ids = f"{record.key} {record.value}", record.draft or "", True
    else:
        text, has_ids = record.text, record.topic is Topic.MACHINE
        typed = record.text * (record.topic in (Topic.HISTORY, Topic.DRAFTS))
    if len(typed) >= _OWN_WORDS or (has_ids and _RANDOM.search(text)):
        return hash(text)
    return hash((text, record.time)) if record.time and record.time_meaning not in FILE_TIMES else None
