"""Portable archives, and the list of hashes."""

import hashlib
import shutil
import tarfile
from pathlib import Path


def make_zip(folder: Path, target: Path) -> Path:
    return Path(shutil.make_archive(str(target.with_suffix("")), "zip", folder.parent, folder.name))


def make_tarball(folder: Path, target: Path) -> Path:
    with tarfile.open(target, "w:gz", compresslevel=6) as archive:
        archive.add(folder, folder.name, filter=_for_anyone)
    return target


def shared_mode(mode: int) -> int:
    """Readable by all and writable by the owner, whatever the builder's umask."""
    return 0o755 if mode & 0o100 else 0o644


def _for_anyone(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mode = shared_mode(member.mode)
    return member


def write_hashes(files: list[Path], target: Path) -> Path:
    """In the form that `sha256sum --check` reads."""
    with target.open("w", encoding="utf-8", newline="\n") as listing:
        for file in files:
            with file.open("rb") as stream:
                listing.write(f"{hashlib.file_digest(stream, 'sha256').hexdigest()}  {file.name}\n")
    return target


def size_of(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if not file.is_dir())
