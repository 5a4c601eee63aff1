"""The programs that measuring needs on this machine, their Debian packages and their versions."""

from __future__ import annotations

import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from tunnelsim.common.errors import UserError
from tunnelsim.measure.guest.experiment import PATH


@dataclass(frozen=True)
class Tool:
    """With `version_option`, its version is a column of measured.csv, which is named after `product` or else itself."""

    name: str
    package: str
    version_option: str | None = None
    version_pattern: str = ""
    product: str | None = None

    @cached_property
    def path(self) -> str | None:
        """Where the guest finds it. None if it is not installed."""
        return shutil.which(self.name, path=PATH)

    @cached_property
    def version(self) -> dict[str, str]:
        """Its column and the value, if it has one."""
        if self.version_option is None:
            return {}
        found = re.search(self.version_pattern, self.output(self.version_option))
        return {f"{self.product or self.name}_version": found[1] if found else "unknown"}

    def output(self, *arguments: str) -> str:
        """All that it prints, whatever its status."""
        require_installed([self])
        command = [str(self.path), *arguments]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


OPENSSL = Tool("openssl", "openssl", "version", r"OpenSSL (\S+)")


def require_installed(tools: Iterable[Tool]) -> None:
    """Raises UserError with all the missing packages."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise UserError("Measuring needs Linux on x86-64, the only system on which the guest kernel runs.")
    if missing := sorted({tool.package for tool in tools if tool.path is None}):
        raise UserError(f"Measuring needs more packages. On Debian: apt-get install {' '.join(missing)}")
