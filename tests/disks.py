"""Builds small disk images for tests: in Python where that is short, and otherwise with the system's own tools."""

import os
import shutil
import struct
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from contrail.demo.image import VOLUME_START, clusters_of, e01, fat_disk
from contrail.demo.log import APPROVED, LogWriter
from tests.exporting import export

TIME = datetime(2026, 10, 20, 9, tzinfo=UTC)
LIVE, GONE = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
HOME = "Users/dev"


def session(session_id, *prompts, cwd="C:\\Users\\dev\\app", output="done"):
    """Each prompt leads to one approved command."""
    log = LogWriter(session_id, cwd=cwd)
    log.start()
    for number, prompt in enumerate(prompts):
        log.prompt(prompt)
        log.shell(f"echo {number}", output, permission=APPROVED)
        log.reply(f"Answer to {prompt}")
    log.shutdown()
    return log


def files_of(*logs, home=HOME):
    return {f"{home}/.copilot/session-state/{log.id}/events.jsonl": bytes(log) for log in logs}


def disk(files=None, free=None):
    """By default it has one session, and another in its free space."""
    files = files_of(session(LIVE, "Still here")) if files is None else files
    return fat_disk(files, clusters_of(bytes(session(GONE, "Long gone"))) if free is None else free, TIME)


def write(folder, name, data):
    path = Path(folder, "evidence", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_e01(folder, data=None):
    return write(folder, "laptop.E01", e01(data or disk(), "A laptop", TIME))


def volume_of(data):
    return data[VOLUME_START:]


def partitioned(*volumes):
    table, body = bytes(446), b""
    for volume in volumes:
        table += struct.pack("<4xB3xII", 0x83, (VOLUME_START + len(body)) // 512, len(volume) // 512)
        body += volume
    return (table.ljust(510, b"\0") + b"\x55\xaa").ljust(VOLUME_START, b"\0") + body


class InvertedVolume:
    """Stands in for libbde: its cipher is inverted bits, after a header."""

    PASSWORD, INVERTED, description = "correct horse", bytes(range(255, -1, -1)), "LAPTOP D:"

    def __init__(self, stream, key):
        self.is_locked, self.get_size = lambda: key != self.PASSWORD, lambda: stream.size - 512
        self.read_buffer_at_offset = lambda length, at: stream.read_at(at + 512, length).translate(self.INVERTED)

    @classmethod
    def locked(cls, volume):
        return b"\xeb\x58\x90-FVE-FS-".ljust(512, b"\0") + volume.translate(cls.INVERTED)


def run(program, *arguments):
    if not (found := shutil.which(program) or shutil.which(program, path="/usr/sbin:/sbin")):
        pytest.skip(f"{program} is not installed")
    subprocess.run([found, *map(str, arguments)], check=True, capture_output=True)


def _tree(folder, files):
    for name, content in files.items():
        path = Path(folder, "tree", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (TIME.timestamp(),) * 2)
    return Path(folder, "tree")


def hfs(folder, files):
    """It is cut from a hybrid CD image."""
    run("xorriso", "-as", "mkisofs", "-hfsplus", "-o", folder / "hybrid.iso", _tree(folder, files))
    data = (folder / "hybrid.iso").read_bytes()
    return data[data.index(b"H+\0\x04") - 1024 :]


def ext(folder, files, kind="ext4"):
    tree, image = _tree(folder, files), Path(folder, "volume.ext")
    run("mke2fs", "-qF", "-t", kind, "-b", 4096, "-O", "^has_journal", "-d", tree, image, "2M")
    shutil.rmtree(tree)
    return image.read_bytes()


def with_deleted(folder, files, live=None, overwritten=b""):
    """An ext2 volume, whose deleted inodes keep their blocks. Each file is written into the gaps between others."""
    live = files_of(session(LIVE, "Still here")) if live is None else live
    fillers = {f"gaps/{at:03}": b"\1" * 4096 for at in range(40)}
    image = folder / "deleted.ext"
    image.write_bytes(ext(folder, live | fillers | {f"{name.rpartition('/')[0]}/!": b"" for name in files}, "ext2"))
    commands = [f"rm /{name}" for name in list(fillers)[::2]]
    for number, (name, content) in enumerate(files.items()):
        (folder / f"content{number}").write_bytes(content)
        commands += [f"cd /{name.rpartition('/')[0]}", f"write {folder}/content{number} {name.rpartition('/')[2]}"]
    commands += [f"rm /{name}" for name in files] + [f"rm /{name.rpartition('/')[0]}/!" for name in files]
    (folder / "commands").write_text("\n".join(commands))
    run("debugfs", "-w", "-f", folder / "commands", image)
    data = image.read_bytes()
    if overwritten:
        at = data.index(overwritten) // 4096 * 4096
        data = data[:at] + b"foreign " * 512 + data[at + 4096 :]
    return export(write(folder, "disk.raw", data))


def converted(folder, data, name, kind, *options):
    path, raw = write(folder, name, b""), Path(folder, "unconverted.raw")
    raw.write_bytes(data)
    run("qemu-img", "convert", "-f", "raw", "-O", kind, *options, raw, path)
    return path


def by_id(export):
    return {one["id"]: one for one in export["sessions"]}


def said(export, session_id, kind="prompt", removed=False):
    items = by_id(export)[session_id]["items"]
    return [one["text"] for one in items if one["kind"] == kind and bool(one.get("removed")) is removed]


def problems(export):
    return "\n".join(one["message"] for one in export["problems"])
