"""Fetches a workspace's downloads, and lays them out as Bazel's --distdir looks for them."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from wheelhouse.assets.asset_set import AssetSet, portable
from wheelhouse.assets.bazel.gaps import Gap, by_place, gaps_warning
from wheelhouse.assets.bazel.git import pack_checkout
from wheelhouse.assets.bazel.rules import ArchiveRule, Checkout, is_fetchable
from wheelhouse.assets.bazel.workspace import BazelWorkspace
from wheelhouse.assets.fetching import Fetcher, path_of
from wheelhouse.contents.assets import Asset
from wheelhouse.host.workers import fetch_all
from wheelhouse.model.records import Fetched
from wheelhouse.model.url import Url, scheme_of


def load_workspaces(workspaces: Sequence[BazelWorkspace], fetcher: Fetcher, assets: AssetSet) -> None:
    fetcher.observer.stage("Downloading Bazel's archives")
    rules: list[ArchiveRule | Checkout] = [rule for workspace in workspaces for rule in workspace.archives]
    rules += [rule for workspace in workspaces for rule in workspace.checkouts]
    gaps = [gap for workspace in workspaces for gap in workspace.unread]

    def fetch(rule: ArchiveRule | Checkout) -> tuple[Fetched, str, str]:
        if isinstance(rule, Checkout):
            return pack_checkout(rule, fetcher)
        urls = [spelling for url in filter(is_fetchable, rule.urls) for spelling in _spellings(url)]
        fetched, pin = fetcher.fetch(f"{rule.origin}: {rule.name}", urls, rule.hashes)
        return fetched, "", pin

    for rule, (fetched, commit, pin) in zip(rules, fetch_all(rules, fetch), strict=True):
        if isinstance(rule, ArchiveRule):
            gaps += caveats(rule, fetched.sha256)
            _add_archive(rule, fetched, pin, assets)
        elif obstacle := _obstacle(rule, fetched, assets):
            gaps.append(Gap(rule.origin, rule.name, obstacle))
        else:
            _add_checkout(rule, fetched, commit, pin, assets)
    assets.gaps += by_place(gaps)
    if assets.gaps:
        fetcher.observer.warn(gaps_warning(assets.cargo.gaps))
    elif not rules:
        fetcher.observer.warn("the Bazel workspace declares no downloads")


def _spellings(url: str) -> list[str]:
    """List the possible spellings of a URL.

    A space inside a URL is either part of a name, or a slip.
    """
    url = url.replace("${", "$%7B")  # a workspace may not ask for this host's variables
    return [url.replace(" ", "%20"), re.sub(r"\s+", "", url)] if re.search(r"\s", url) else [url]


def caveats(rule: ArchiveRule, sha256: str) -> Iterator[Gap]:
    """Yield why Bazel may not find an archive that is carried."""
    if rule.unread:
        yield Gap(rule.origin, rule.name, f"is included, but {rule.unread}")
    elif not rule.hashes:
        text = f'is included, but Bazel uses distdir only for a rule with a hash; add sha256 = "{sha256}"'
        yield Gap(rule.origin, rule.name, text)
    if not _file_name(rule):
        yield Gap(rule.origin, rule.name, "is included, but its first URL does not end in a valid file name")


def _file_name(rule: ArchiveRule) -> str:
    """Return the name under which Bazel looks for the file.

    Bazel looks in each --distdir for the last part of the first URL, and takes the file whose hash is right.
    """
    name = re.sub(r"[?#].*", "", rule.urls[0]).rstrip("/").rpartition("/")[2]
    has_path = str(Url(rule.urls[0])).rstrip("/").count("/") >= 3
    return name if has_path and portable(f"/{name}") == f"/{name}" and len(name.encode()) <= 255 else ""


def _add_archive(rule: ArchiveRule, fetched: Fetched, pin: str, assets: AssetSet) -> None:
    name = _file_name(rule) or fetched.sha256
    sources = tuple(Url(url).plain for url in rule.urls if not path_of(url))
    for spelling in dict.fromkeys([name, unquote(name).replace("/", "_")]):  # Bazel's versions differ on this
        member = assets.add(f"distdir/{spelling}", fetched)
        assets.items.append(
            Asset(
                "archive",
                rule.name,
                member,
                fetched.sha256,
                fetched.size,
                member,
                sources=sources,
                origin=rule.origin,
                pin=pin,
            )
        )


def _obstacle(rule: Checkout, fetched: Fetched, assets: AssetSet) -> str:
    if not re.fullmatch(r"\w[\w.+~-]*", rule.name, re.ASCII):
        return "is not included: the name of this git repository is only known when Bazel runs"
    if any(item.name == rule.name and item.sha256 != fetched.sha256 for item in assets.cargo.of("repository")):
        return "is declared again with different content; only the first is included"
    return ""


def _add_checkout(rule: Checkout, fetched: Fetched, commit: str, pin: str, assets: AssetSet) -> None:
    assets.items.append(
        Asset(
            "repository",
            rule.name,
            assets.add(f"distdir/git-repositories/{rule.name}-{commit[:12]}.tar", fetched),
            fetched.sha256,
            fetched.size,
            f"bazel-repositories/{rule.name}",
            sources=(str(Url(rule.remote)),) if scheme_of(rule.remote) not in ("", "file") else (),
            version=commit,
            origin=rule.origin,
            flag=rule.flag,
            pin=pin,
        )
    )
