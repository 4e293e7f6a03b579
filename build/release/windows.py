"""The executables' version information, and the installer."""

import subprocess
from pathlib import Path, PureWindowsPath

from contrail import __version__

from . import AUTHORS, BUILD, NAME, SUMMARY, icons
from .archives import size_of

_NUMBERS = (*(int(part) for part in __version__.split(".")[:3]), 0)
_BRITISH, _UNICODE = 0x0809, 1200


def version_information(program: str) -> object:
    from PyInstaller.utils.win32 import versioninfo as info  # It loads on Windows only.

    strings = {
        "CompanyName": AUTHORS,
        "FileDescription": NAME if program == NAME else f"{NAME} command line",
        "FileVersion": __version__,
        "InternalName": program,
        "LegalCopyright": f"{AUTHORS}. MIT licence.",
        "OriginalFilename": f"{program}.exe",
        "ProductName": NAME,
        "ProductVersion": __version__,
    }
    table = info.StringTable(f"{_BRITISH:04X}{_UNICODE:04X}", [info.StringStruct(*pair) for pair in strings.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [_BRITISH, _UNICODE])])
    return info.VSVersionInfo(info.FixedFileInfo(_NUMBERS, _NUMBERS), [info.StringFileInfo([table]), language])


def removals(folder: Path) -> str:
    """NSIS commands that remove each installed file by name, so that whatever else is in the folder stays."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def make_installer(folder: Path, target: Path, work: Path) -> Path:
    work.mkdir(exist_ok=True)
    (work / "contrail.ico").write_bytes(icons.ico())
    (work / "side.bmp").write_bytes(icons.installer_picture())
    (work / "removals.nsh").write_text(removals(folder), encoding="utf-8")
    defines = {
        "VERSION": __version__,
        "NUMBERS": ".".join(map(str, _NUMBERS)),
        "AUTHORS": AUTHORS,
        "SUMMARY": SUMMARY,
        "KILOBYTES": size_of(folder) // 1024,
        "FILES": folder / "*",
        "ICON": work / "contrail.ico",
        "PICTURE": work / "side.bmp",
        "REMOVALS": work / "removals.nsh",
        "OUTPUT": target,
    }
    options = ["-V2", "-WX", "-INPUTCHARSET", "UTF8", *(f"-D{name}={value}" for name, value in defines.items())]
    subprocess.run(["makensis", *options, str(BUILD / "windows" / "installer.nsi")], check=True)
    return target
