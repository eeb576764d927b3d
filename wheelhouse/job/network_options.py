"""The options for settings, the cache, the network and indexes."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from wheelhouse.job import values
from wheelhouse.job.declaring import (
    Scope,
    many,
    one,
    option_group,
    optional,
    switch,
)
from wheelhouse.model.url import Origin, Url

UNKNOWN_INDEX = Url("")  # in `index_for`: the base of --add could not record this index


@option_group
class SettingsOptions:
    config: Path | None = optional(
        values.path,
        "--config FILE",
        "Read settings from this file.  [default: ./wheelhouse.toml or pyproject.toml]",
        in_file=False,
        scope=Scope.UNRECORDED,
    )
    no_config: bool = switch("--no-config", "Do not read a settings file.", in_file=False, scope=Scope.UNRECORDED)


@option_group
class CacheOptions(SettingsOptions):
    cache_dir: Path | None = optional(
        values.path, "--cache-dir DIR", "Store downloaded files in this folder.", scope=Scope.UNRECORDED
    )

    @property
    def cache_folder(self) -> Path:
        if chosen := self.cache_dir or os.environ.get("WHEELHOUSE_CACHE_DIR"):
            return Path(chosen)
        if sys.platform == "linux":
            return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "wheelhouse")
        import platformdirs

        return platformdirs.user_cache_path("wheelhouse", appauthor=False)

    @property
    def kept_advisories(self) -> Path:
        """Where `advisories update` saves the database unless told otherwise."""
        return self.cache_folder / "advisories.zip"


@option_group
class LinkOptions(SettingsOptions):
    find_links: tuple[Url, ...] = many(
        values.links, "-f --find-links DIR|URL", "Also look for packages in this folder or web page.", pip="find-links"
    )


@option_group
class NetworkOptions(CacheOptions):
    trusted_hosts: tuple[str, ...] = many(
        values.text,
        "--trusted-host HOST",
        "Do not verify the TLS certificate of this host.",
        pip="trusted-host",
        scope=Scope.UNRECORDED,
    )
    cert: Path | None = optional(
        values.path,
        "--cert FILE",
        "Also trust the CA certificates in this PEM file.",
        pip="cert",
        scope=Scope.UNRECORDED,
    )
    client_cert: Path | None = optional(
        values.path,
        "--client-cert FILE",
        "A PEM file with your client certificate and its private key.",
        pip="client-cert",
        scope=Scope.UNRECORDED,
    )
    client_key: Path | None = optional(
        values.path,
        "--client-key FILE",
        "The private key for --client-cert, if it is in a separate file.",
        scope=Scope.UNRECORDED,
    )
    proxy: Url | None = optional(
        values.proxy, "--proxy URL", "Send every request through this proxy.", pip="proxy", scope=Scope.UNRECORDED
    )
    keyring_provider: str | None = optional(
        values.Among(("auto", "import", "subprocess", "disabled")),
        "--keyring-provider",
        "How to look up credentials in a keyring.  [default: auto]",
        pip="keyring-provider",
        scope=Scope.UNRECORDED,
    )
    timeout: float = one(
        values.seconds,
        "--timeout SECONDS",
        "How long to wait for a server to respond.",
        default=15,
        pip="timeout",
        scope=Scope.UNRECORDED,
    )
    retries: int = one(
        values.count,
        "--retries N",
        "Maximum retries for each request. A retry that makes progress is not counted.",
        default=5,
        pip="retries",
        scope=Scope.UNRECORDED,
    )
    isolated: bool = switch(
        "--isolated", "Ignore pip's settings, proxy variables, .netrc and keyrings.", scope=Scope.UNRECORDED
    )
    # Each ${NAME} that was expanded, with its value, which must never be shown.
    variables: Mapping[str, str] | None = optional(values.variables, in_file=False, scope=Scope.UNRECORDED)
    # The hosts that only the base of --add names. They get no login that is meant for any host.
    foreign_origins: frozenset[Origin] = frozenset()

    def trusts(self, origin: Origin) -> bool:
        _, host, port = origin
        spellings = {host, f"[{host}]", f"{host}:{port}", f"[{host}]:{port}"}
        return not spellings.isdisjoint(map(str.lower, self.trusted_hosts))


@option_group
class IndexOptions(NetworkOptions, LinkOptions):
    no_index: bool = switch("--no-index", "Use only --find-links.", pip="no-index")
    index_url: Url | None = optional(
        values.index,
        "-i --index-url URL",
        "URL of the main package index.  [default: the one pip uses]",
        pip="index-url",
    )
    extra_index_urls: tuple[Url, ...] = many(
        values.index, "--extra-index-url URL", "Another index, searched before the main one.", pip="extra-index-url"
    )
    index_for: tuple[tuple[str, Url], ...] = many(
        values.project_index,
        "--index-for NAME=URL",
        "Get this package only from this index. NAME can be a pattern, such as acme-*.",
        pip="index-for",
        last_wins=True,
        identity=values.name_before_equals,
    )
    index_not_for: tuple[tuple[str, Url], ...] = many(
        values.project_index,
        "--index-not-for NAME=URL",
        "Never get this package from this index. NAME can be a pattern, such as acme-*.",
    )
    supplemental_index_urls: tuple[Url, ...] = many(
        values.index,
        "--supplemental-index-url URL",
        "Use this index only for versions that the other indexes do not have.",
    )
    index_strategy: str = one(
        values.Among(("first", "merge", "hashed")),
        "--index-strategy",
        "first: use the first index that has the package. merge: search all indexes, as pip does. hashed: search all "
        "indexes only for requirements with hashes.",
        default="first",
        pip="index-strategy",
    )
    missing_if_403: tuple[Url, ...] = many(
        values.index,
        "--missing-if-403 URL",
        'Treat HTTP 403 from this index as "package not found".',
        pip="missing-if-403",
    )
    no_cache_dir: bool = switch("--no-cache-dir", "Do not read or write the cache.", scope=Scope.UNRECORDED)
    offline: bool = switch("--offline", "Use only the cache, with no network access.", scope=Scope.UNRECORDED)
    refresh: bool = switch("--refresh", "Download index pages again, even if they are cached.", scope=Scope.UNRECORDED)

    @property
    def indexes(self) -> tuple[Url, ...]:
        """In the order in which they are asked."""
        return () if self.no_index else tuple(dict.fromkeys(filter(None, (*self.extra_index_urls, self.index_url))))

    @property
    def places(self) -> tuple[Url, ...]:
        further = (
            ()
            if self.no_index
            else (*(url for _, url in self.index_for if url != UNKNOWN_INDEX), *self.supplemental_index_urls)
        )
        return (*self.indexes, *further, *self.find_links)
