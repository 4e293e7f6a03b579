"""A .git folder with checkpoint refs, written without the git program."""

from collections.abc import Mapping
from io import BytesIO

from dulwich.object_format import DEFAULT_OBJECT_FORMAT
from dulwich.objects import Blob, Commit, ObjectID, ShaFile, Tree
from dulwich.pack import write_pack_index, write_pack_objects

from contrail.demo.disk import Disk


class Repository:
    """Objects and refs are loose until `pack` is called."""

    def __init__(self, disk: Disk, folder: str, url: str, files: Mapping[str, str]) -> None:
        """A fresh clone of `url` in the .git folder `folder`, with `files` on main."""
        self._disk, self._folder = disk, folder
        self._loose: dict[str, ShaFile] = {}
        self._loose_refs: dict[str, str] = {}
        self._packed_refs: dict[str, str] = {}
        self._known: set[str] = set()
        self.head = self.commit(files, "Release 2.8.0", "demo <demo@example.com>")
        self.set_ref("refs/heads/main", self.head)
        disk.write(f"{folder}/HEAD", "ref: refs/heads/main\n")
        disk.write(f"{folder}/config", f'[core]\n\trepositoryformatversion = 0\n[remote "origin"]\n\turl = {url}\n')
        who = f"demo <demo@example.com> {disk.clock.epoch_ms // 1000} +0000"
        disk.write(f"{folder}/logs/HEAD", f"{'0' * 40} {self.head} {who}\tclone: from {url}\n")

    def commit(self, files: Mapping[str, str], message: str, author: str, parent: str | None = None) -> str:
        commit = Commit()
        commit.tree = self._tree(files)
        commit.parents = [ObjectID(parent.encode())] if parent else []
        commit.author = commit.committer = author.encode()
        commit.author_time = commit.commit_time = self._disk.clock.epoch_ms // 1000
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.encode() + b"\n"
        return self._add(commit).decode()

    def checkpoint(self, session_id: str, seq: int, event_id: str, files: Mapping[str, str]) -> str:
        """A snapshot of a worktree. Checkpoints are siblings: each has main as its parent."""
        subject = f"copilot checkpoint: {session_id} @ {event_id}"
        commit = self.commit(files, subject, "Copilot <copilot@example.com>", self.head)
        self.set_ref(f"refs/copilot/checkpoints/{session_id}/{seq:020}/{event_id}", commit)
        return commit

    def set_ref(self, name: str, commit: str) -> None:
        self._loose_refs[name] = commit
        self._disk.write(f"{self._folder}/{name}", commit + "\n")

    def delete_loose_ref(self, name: str) -> None:
        del self._loose_refs[name]
        self._disk.remove(f"{self._folder}/{name}")

    def pack(self) -> None:
        """Move every loose object into a pack and every loose ref into packed-refs, as `git gc` does."""
        pack, index = BytesIO(), BytesIO()
        objects = list(self._loose.values())
        places, checksum = write_pack_objects(pack, objects, object_format=DEFAULT_OBJECT_FORMAT)
        write_pack_index(index, sorted((name, *place) for name, place in places.items()), checksum)
        self._disk.write(f"{self._folder}/objects/pack/pack-{checksum.hex()}.pack", pack.getvalue())
        self._disk.write(f"{self._folder}/objects/pack/pack-{checksum.hex()}.idx", index.getvalue())
        for prefix in {name[:2] for name in self._loose}:
            self._disk.remove(f"{self._folder}/objects/{prefix}")
        self._loose.clear()

        self._packed_refs |= self._loose_refs
        self._loose_refs.clear()
        lines = "".join(f"{commit} {name}\n" for name, commit in sorted(self._packed_refs.items()))
        self._disk.write(f"{self._folder}/packed-refs", f"# pack-refs with: peeled fully-peeled sorted \n{lines}")
        for kind in ("heads", "copilot"):
            self._disk.remove(f"{self._folder}/refs/{kind}")

    def _tree(self, files: Mapping[str, str]) -> ObjectID:
        tree = Tree()
        folders: dict[str, dict[str, str]] = {}
        for path, text in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders.setdefault(name, {})[rest] = text
            else:
                tree.add(name.encode(), 0o100644, self._add(Blob.from_string(text.encode())))
        for name, inside in folders.items():
            tree.add(name.encode(), 0o040000, self._tree(inside))
        return self._add(tree)

    def _add(self, item: ShaFile) -> ObjectID:
        name = item.id.decode()
        if name not in self._known:
            self._known.add(name)
            self._loose[name] = item
            self._disk.write(f"{self._folder}/objects/{name[:2]}/{name[2:]}", item.as_legacy_object())
        return item.id
