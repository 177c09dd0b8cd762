"""macOS: a Seatbelt profile for sandbox-exec. It has not been run on a Mac."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from xpshifu.runners.sandbox import Launch, Narrowing, unavailable
from xpshifu.runners.sandbox.reach import DEVICES, WORKER, Reach

_PROGRAM = "/usr/bin/sandbox-exec"
# A profile cannot be narrowed later, so files that appear afterwards are denied by their names.
_SECRET_NAMES = r"/(\.env[^/]*|\.git|\.xpshifu|[^/]*(cases\.ya?ml|\.(in|out)put\.json|test-plan\.json)[^/]*)(/|$)"


class Seatbelt:
    description = "Seatbelt (not yet tried on a Mac)"

    def __init__(self) -> None:
        if not os.path.exists(_PROGRAM):
            raise unavailable(f"{_PROGRAM} is missing")

    def launch(self, reach: Reach, scratch: Path, *, builds: bool) -> Launch:
        return Launch(prefix=[_PROGRAM, "-p", profile(reach, scratch)])

    def narrowing(self, reach: Reach, scratch: Path) -> Narrowing:
        return Narrowing()


def profile(reach: Reach, scratch: Path) -> str:
    """A later rule wins over an earlier one."""
    granted = reach.granted
    network = '(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))\n' * granted.network
    return f"""(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal (target same-sandbox))
(allow file-read-data (literal "/"))
(allow file-read* file-map-executable {_below([*reach.toolchain, reach.root])})
(deny file-read-data (regex #"{_SECRET_NAMES}") {_below(sorted(reach.secrets()))})
(allow file-read* {_below([str(WORKER), *granted.read, *["/private/etc/ssl"] * granted.network])})
(allow file-read* file-write* {_below([os.path.realpath(scratch), *DEVICES, *granted.write])})
{network}"""


def _below(paths: Iterable[str]) -> str:
    return " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in paths)
