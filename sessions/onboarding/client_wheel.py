"""This installation, packed as a wheel again. Teammates install it from the server, and get the same release."""

import csv
import io
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.conf import settings

import sessions
import todoboard

_WHEEL = "Wheel-Version: 1.0\nGenerator: todoboard\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


@cache
def file_name() -> str:
    return f"todoboard-{distribution('todoboard').version}-py3-none-any.whl"


@cache
def build() -> bytes:
    installed = distribution("todoboard")
    about = f"todoboard-{installed.version}.dist-info"
    files = {name: path.read_bytes() for name, path in _package_files()}
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    for name in ("METADATA", "entry_points.txt"):
        files[f"{about}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{about}/RECORD"] = _record(files, f"{about}/RECORD")
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)  # Undated, so that every server process gives the same bytes.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return packed.getvalue()


def _package_files() -> Iterator[tuple[str, Path]]:
    folders = {
        "todoboard": Path(todoboard.__file__).parent,
        "sessions": Path(sessions.__file__).parent,
        "todoboard/templates": settings.BASE_DIR / "templates",
        "todoboard/static": settings.BASE_DIR / "static",
    }
    for target, folder in folders.items():
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            is_stray = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
            if path.is_file() and not is_stray and not path.is_relative_to(settings.CONFIG.data):
                yield f"{target}/{name.as_posix()}", path


def _record(files: dict[str, bytes], own_name: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = urlsafe_b64encode(sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()
