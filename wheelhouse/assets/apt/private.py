"""The host's apt, run with a state of its own. It reads none of the host's hooks, so it changes nothing there."""

import base64
import getpass
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from wheelhouse.assets.apt.sources import AptSource
from wheelhouse.errors import FetchError, InputError, WheelhouseError
from wheelhouse.model.url import without_logins

# How the host reaches its archives. Nothing that weakens the check of a signature is among these.
_BORROWED = re.compile(
    r'Acquire::(https?::\S+|ftp::\S+|Retries|ForceIPv[46]|Check-Valid-Until|Check-Date) ".*";', re.IGNORECASE
)
_ARMOUR = re.compile(r"-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END", re.DOTALL)


_ARCHIVE_HINT = (
    "If apt does not have the repository's keys, pass them with --apt-keyring. To use another repository, pass "
    "--apt-source."
)


class PrivateApt:
    def __init__(self, folder: Path, architecture: str, sources: Sequence[AptSource]) -> None:
        self.folder, self.status = folder, folder / "status"
        for name in ("lists/partial", "cache/archives/partial", "nothing", "debs"):
            (folder / name).mkdir(parents=True)
        self.status.touch()
        lines, keyrings = [], dict[tuple[str, str], list[str]]()
        for source in sources:  # apt wants one set of keys for all the components of a suite
            keyrings.setdefault((source.url, source.suite), []).extend(source.keys)
        for number, ((url, suite), keys) in enumerate(keyrings.items()):
            keyring = folder / f"keyring-{number}.gpg"
            keyring.write_bytes(b"".join(map(_binary_keys, dict.fromkeys(keys))))
            components = [
                name for source in sources if (source.url, source.suite) == (url, suite) for name in source.components
            ]
            lines.append(f"deb [signed-by={keyring}] {url} {suite} {' '.join(components)}\n")
        (folder / "sources.list").write_text("".join(lines), encoding="utf-8")
        settings = {
            "Dir::State": folder,
            "Dir::State::status": self.status,
            "Dir::State::lists": folder / "lists",
            "Dir::Cache": folder / "cache",
            "Dir::Log": folder,
            "Dir::Etc::sourcelist": folder / "sources.list",
            **dict.fromkeys(("Dir::Etc::main", "Dir::Etc::preferences", "Dir::Etc::trusted"), folder / "absent"),
            **{f"Dir::Etc::{name}parts": folder / "nothing" for name in ("", "source", "preferences", "trusted")},
            "APT::Architecture": architecture,
            "APT::Architectures": architecture,
            "APT::Install-Recommends": "false",
            "APT::Cmd::Pattern-Only": "true",
            "APT::Get::Always-Include-Phased-Updates": "true",
            "APT::Sandbox::User": _user(),
            "APT::Update::Error-Mode": "any",
            "Acquire::Languages": "none",
            "Acquire::AllowInsecureRepositories": "false",
        }
        hosts = subprocess.run(["apt-config", "dump"], capture_output=True, encoding="utf-8", errors="replace").stdout
        lines = [
            *filter(_BORROWED.fullmatch, hosts.splitlines()),
            *(f'{key} "{value}";' for key, value in settings.items()),
        ]
        (folder / "apt.conf").write_text("\n".join(lines) + "\n", encoding="utf-8")

    def update(self, what: str) -> None:
        self.run(f"cannot read the apt repositories of {what}", "apt-get", "update", "-q", hint=_ARCHIVE_HINT)

    def run(self, failure: str, *command: str, error: type[WheelhouseError] = FetchError, hint: str = "") -> str:
        environment = {**os.environ, "APT_CONFIG": str(self.folder / "apt.conf"), "LC_ALL": "C"}
        done = subprocess.run(
            command,
            cwd=self.folder / "debs",
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        # Before apt 2.1.16, an archive that cannot be reached is only a warning.
        if done.returncode or "W: Failed to fetch" in done.stderr:
            unmet = done.stdout.partition("unmet dependencies:")[2]
            said = [line.strip() for line in (unmet + done.stderr).splitlines() if line.strip()]
            raise error(failure, map(without_logins, said), hint)
        return done.stdout


def _user() -> str:
    """Return the user that apt downloads as.

    apt run as root would hand over to a user that cannot enter the private folder.
    """
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "root"


def _binary_keys(key: str) -> bytes:
    """Convert a keyring to the binary format.

    apt goes by a keyring's suffix, so one saved as text under another name would be refused.
    """
    try:
        raw = key.encode() if "\n" in key else Path(key).read_bytes()
        blocks = _ARMOUR.findall(raw.decode("latin-1"))
        bodies = [[line.strip() for line in block.splitlines() if ":" not in line] for block in blocks]
        return b"".join(base64.b64decode("".join(line for line in body if line[:1] != "=")) for body in bodies) or raw
    except OSError as error:
        raise InputError(f"cannot read the keyring {key}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"the keyring {key.splitlines()[0]} is damaged") from None
