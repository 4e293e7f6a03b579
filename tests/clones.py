"""Builds git clones for tests. Dulwich writes the objects and packs."""

from io import BytesIO

from dulwich.object_format import SHA1
from dulwich.objects import Blob, Commit, Tree
from dulwich.pack import write_pack_index, write_pack_objects

GIT = "repos/shop/.git/"
SECONDS = 1_790_000_000


class Objects(dict):
    """Git objects by id."""

    def keep(self, made):
        self[made.id.decode()] = made
        return made.id

    def tree(self, files):
        """`files` maps a name to text, bytes, or the same again for a folder."""
        tree = Tree()
        for name, content in files.items():
            if isinstance(content, dict):
                tree.add(name.encode(), 0o40000, self.tree(content))
            else:
                data = content.encode() if isinstance(content, str) else content
                tree.add(name.encode(), 0o100644, self.keep(Blob.from_string(data)))
        return self.keep(tree)

    def commit(self, files, parent=None, subject="Start"):
        commit = Commit()
        commit.tree = self.tree(files) if isinstance(files, dict) else files
        commit.parents = [parent.encode()] if parent else []
        commit.author = commit.committer = b"Copilot <copilot@example.com>"
        commit.author_time = commit.commit_time = SECONDS
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = subject.encode() + b"\n"
        return self.keep(commit).decode()

    def loose(self):
        return {f"objects/{key[:2]}/{key[2:]}": made.as_legacy_object() for key, made in self.items()}

    def packed(self, deltify=True):
        pack, index = BytesIO(), BytesIO()
        entries, checksum = write_pack_objects(pack.write, list(self.values()), SHA1, deltify=deltify)
        write_pack_index(index, sorted((key, *place) for key, place in entries.items()), checksum)
        return {"objects/pack/pack-1.pack": pack.getvalue(), "objects/pack/pack-1.idx": index.getvalue()}


def ref(seq, session="s1"):
    return f"refs/copilot/checkpoints/{session}/{seq:020}/e{seq}"
