"""Builds the guest kernel into the cache: User-Mode Linux with time travel, from the distribution's source package."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from tunnelsim.common.digests import digest_of
from tunnelsim.common.errors import UserError
from tunnelsim.measure.guest.experiment import PATH
from tunnelsim.measure.packages import Tool, require_installed
from tunnelsim.simulator.build_cache import build_once, cache_folder

_PACKAGE = "linux-source-6.12"
_INSTALLED_SOURCE = Path(f"/usr/src/{_PACKAGE}.tar.xz")
_CONFIG = Path(__file__).with_name("kernel.config")
_COMPILED_FILES = 760
"""About as many as the build has, for its progress."""

BUILD_TOOLS = (*(Tool(name, name) for name in ("gcc", "make", "flex", "bison", "bc", "tar")), Tool("xz", "xz-utils"))

_EDITS = (
    # User-Mode Linux has no menu for the tick, and distributions' kernels have 250 a second.
    ("arch/um/Kconfig", r"(?<=config HZ\n\tint\n\tdefault )100", "250"),
    # All of the guest's entropy comes through this call. With a seed, a run repeats exactly.
    (
        "arch/um/os-Linux/util.c",
        r"\treturn getrandom\(buf, len, flags\);",
        """\tstatic unsigned int state;

\tif (!state)
\t\tstate = atoi(getenv("UML_SEED") ?: "0") + 1;
\tfor (size_t i = 0; i < len; i++)
\t\t((char *)buf)[i] = rand_r(&state);
\treturn len;""",
    ),
)


def kernel_file() -> Path:
    """Where the kernel is, once it has been built. Another recipe has another folder."""
    return (
        cache_folder() / "guest" / f"kernel-{digest_of([_PACKAGE, _CONFIG.read_text(), repr(_EDITS)])[:12]}" / "linux"
    )


def build_kernel(jobs: int, on_progress: Callable[[int, int], None]) -> None:
    """A build that was interrupted goes on where it was."""
    kernel = kernel_file()

    def build() -> None:
        require_installed(BUILD_TOOLS)
        source = kernel.parent / "source"
        if not source.exists():
            _unpack(source)
        _configure(source)
        _compile(source, jobs, on_progress)
        _run(["strip", "-o", "stripped", "linux"], source)
        (source / "stripped").rename(kernel)
        shutil.rmtree(source)

    build_once(kernel.parent, "the guest kernel", build)


def _unpack(source: Path) -> None:
    staging = source.with_name("unpacking")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    _run(["tar", "-xJf", str(_INSTALLED_SOURCE if _INSTALLED_SOURCE.exists() else _download(staging))], staging)
    for name, pattern, replacement in _EDITS:
        path = staging / _PACKAGE / name
        text, count = re.subn(pattern, replacement, path.read_text())
        if count != 1:
            raise UserError(f"Cannot build the guest kernel: {name} of this {_PACKAGE} is not as expected.")
        path.write_text(text)
    (staging / _PACKAGE).rename(source)
    shutil.rmtree(staging)


def _download(folder: Path) -> Path:
    """Unlike installing, this needs no root."""
    try:
        _run(["apt-get", "download", _PACKAGE], folder)
    except (UserError, FileNotFoundError) as error:
        raise UserError(
            f"Measuring needs the package {_PACKAGE}, and `apt-get download` could not get it. "
            f"On Debian: apt-get update && apt-get install {_PACKAGE}"
        ) from error
    _run(["dpkg-deb", "--extract", str(next(folder.glob("*.deb"))), "."], folder)
    return folder / _INSTALLED_SOURCE.relative_to("/")


def _configure(source: Path) -> None:
    shutil.copyfile(_CONFIG, source / "guest.config")
    _run(["make", "ARCH=um", "KCONFIG_ALLCONFIG=guest.config", "allnoconfig"], source)
    wanted = {line for line in _CONFIG.read_text().splitlines() if line.startswith("CONFIG_")}
    if refused := sorted(wanted - set((source / ".config").read_text().splitlines())):
        raise UserError(f"Cannot build the guest kernel: this {_PACKAGE} refuses {', '.join(refused)}.")


def _compile(source: Path, jobs: int, on_progress: Callable[[int, int], None]) -> None:
    compiled = sum(1 for _ in source.rglob("*.o"))

    def count(line: str) -> None:
        nonlocal compiled
        compiled += line.startswith("  CC ")
        on_progress(min(compiled, _COMPILED_FILES - 1), _COMPILED_FILES)

    _run(["make", "ARCH=um", f"-j{jobs}", "linux"], source, count)
    on_progress(_COMPILED_FILES, _COMPILED_FILES)


def _run(command: list[str], folder: Path, on_line: Callable[[str], None] = lambda _: None) -> None:
    # The variables of a surrounding `make` or of opp_env would steer the kernel's build.
    environment = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    lines = []
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment | {"PATH": PATH},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            for line in process.stdout or ():
                lines.append(line)
                on_line(line)
        except BaseException:
            process.terminate()
            raise
    if process.returncode != 0:
        raise UserError(
            f"Cannot build the guest kernel: `{' '.join(command)}` failed in {folder}.\n{''.join(lines[-10:])}"
        )
