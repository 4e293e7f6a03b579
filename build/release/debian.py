"""The .deb: the folder in /opt, both commands on the PATH, a menu entry and the case file's type."""

import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from contrail import __version__

from . import AUTHORS, BUILD, CLI, NAME, NOTICES, SUMMARY, icons
from .archives import shared_mode, size_of
from .pruning import DESKTOP_LIBRARIES


def make_deb(folder: Path, output: Path) -> Path:
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    target = output / f"contrail_{__version__}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.copytree(folder, root / "opt/contrail", symlinks=True)
        for name, data in {**_shared_files(folder), "DEBIAN/control": _control(folder, architecture)}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(data)
        (root / "usr/bin").mkdir()
        for program in (NAME, CLI):
            (root / "usr/bin" / program.lower()).symlink_to(f"/opt/contrail/{program}")
        for path in (root, *root.rglob("*")):
            if not path.is_symlink():
                path.chmod(shared_mode(path.stat().st_mode))
        command = ["dpkg-deb", "--root-owner-group", "-Zxz", "-z2", "--build", str(root), str(target)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return target


def _shared_files(folder: Path) -> dict[str, bytes]:
    """The system's own triggers update its menus, types and icons, so the package needs no scripts."""
    return {
        "usr/share/applications/contrail.desktop": (BUILD / "linux/contrail.desktop").read_bytes(),
        "usr/share/mime/packages/contrail.xml": (BUILD / "linux/contrail.xml").read_bytes(),
        "usr/share/icons/hicolor/scalable/apps/contrail.svg": icons.DRAWING.read_bytes(),
        "usr/share/icons/hicolor/256x256/apps/contrail.png": icons.png(256),
        "usr/share/doc/contrail/copyright": b"\n".join((folder / name).read_bytes() for name in NOTICES),
    }


def _control(folder: Path, architecture: str) -> bytes:
    fields = {
        "Package": "contrail",
        "Version": __version__,
        "Architecture": architecture,
        "Maintainer": AUTHORS,
        "Installed-Size": size_of(folder) // 1024,
        "Depends": ", ".join([f"libc6 (>= {platform.libc_ver()[1]})", *sorted(set(DESKTOP_LIBRARIES.values()))]),
        "Section": "utils",
        "Priority": "optional",
        "Description": f"{SUMMARY}\n Opens a copy of a home directory, recovers deleted sessions\n and writes reports.",
    }
    return "".join(f"{name}: {value}\n" for name, value in fields.items()).encode()
