"""Which rpms the server can check, and with which keys. The checking itself is the server's."""

from collections import defaultdict

from wheelhouse.assets.rpm.catalog import RpmCatalog
from wheelhouse.assets.rpm.dependencies import parse
from wheelhouse.assets.rpm.header import Header
from wheelhouse.assets.rpm.package import Rpm
from wheelhouse.assets.rpm.repository import RpmRepository
from wheelhouse.errors import FetchError, InputError
from wheelhouse.host.text import some_of
from wheelhouse.model.url import Url, local_path
from wheelhouse.observer import Observer


class SignatureCheck:
    def __init__(self, catalog: RpmCatalog, named: RpmRepository, observer: Observer) -> None:
        """Collect the signing keys.

        `named` has the keys of --rpm-key.
        """
        self._catalog, self._named, self._observer = catalog, named, observer
        self._homes = {named: None}
        self._problems: defaultdict[str, list[str]] = defaultdict(list)  # each warning, with its packages
        self._refused: list[str] = []
        self.unchecked: list[str] = []
        system = {package.name for package in catalog.pool.providers(parse("(system-release or glibc)"))}
        self._own_vendors = {package.vendor for package in catalog.homes if package.name in system}

    def add(self, package: Rpm, header: Header) -> None:
        home = self._catalog.homes.get(package)
        if home and home.source.gpgcheck is False:
            self._skip(package, f"{home.source.name} has gpgcheck=0")
        elif home and home.source.gpgcheck and not header.is_signed:
            self._refused.append(f"{package}, from {home.source.name}")
        elif not header.is_signed:
            self._skip(package, f"{home.source.name} has unsigned packages" if home else "a local rpm is unsigned")
        elif home and _keys_here(home):
            self._homes[home] = None
        elif not self._named.source.gpgkeys and not self._has_the_key(package, home):
            signer = package.vendor or (home.source.name if home else "their maker")
            self._problems[
                f"the server will reject these unless it has the key of {signer}; if unsure, add --rpm-key FILE|URL"
            ].append(package.name)

    def refuse_unsigned(self) -> None:
        """Refuse what dnf itself would refuse from that repository."""
        if self._refused:
            hint = "Ask the repository's owner for signed packages. If you trust these, set gpgcheck=0 in a .repo file."
            raise FetchError("these rpms are not signed, and their repository has gpgcheck=1", self._refused, hint)

    def key_texts(self) -> list[str]:
        found = []
        for home in self._homes:
            for place in home.source.gpgkeys if home is self._named else _keys_here(home):
                found.append(home.text_at(place).replace("\r\n", "\n"))
                if "-----BEGIN PGP PUBLIC KEY BLOCK-----" not in found[-1]:
                    hint = "Export the key with `gpg --armor --export`."
                    raise InputError(f"{Url(place)} is not a public key in text form", hint=hint)
        return found

    def warn(self) -> None:
        for problem, names in self._problems.items():
            self._observer.warn(f"{problem}: {some_of([*dict.fromkeys(names)])}")

    def _skip(self, package: Rpm, reason: str) -> None:
        self.unchecked.append(str(package))
        self._problems[f"{reason}, so the server installs these without checking signatures"].append(package.name)

    def _has_the_key(self, package: Rpm, home: RpmRepository | None) -> bool:
        """Return whether the server already has the repository's key.

        A .repo file that was copied from the server names the server's own key files.
        """
        if home and (home.source.gpgkeys or home.source.is_foreign):
            return bool(home.source.gpgkeys)
        return package.vendor in self._own_vendors


def _keys_here(home: RpmRepository) -> list[str]:
    return [place for place in home.source.gpgkeys if (path := local_path(place)) is None or path.is_file()]
