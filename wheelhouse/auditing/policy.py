"""The [audit] table: what fails an audit, and what has been waived."""

import dataclasses
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_name

from wheelhouse.auditing.findings import RULES, UNCHECKED, Finding
from wheelhouse.auditing.licences import UNREAD, Licence, is_allowed
from wheelhouse.auditing.subjects.subject import Component
from wheelhouse.auditing.vex import Vex
from wheelhouse.host.hashing import sha256_of
from wheelhouse.host.text import some_of
from wheelhouse.job.declaring import options_of
from wheelhouse.job.policy_options import THRESHOLDS, PolicyOptions, Waiver
from wheelhouse.model.specifiers import matches_pattern, parse_version

_LISTS = ("allow-licences", "deny-licences", "allow-packages", "deny-packages")


@dataclass(frozen=True, kw_only=True)
class Policy(PolicyOptions):
    source: Path | None = None  # the settings file, if it has a part in this
    sha256: str | None = None  # of that file

    @classmethod
    def of(cls, options: PolicyOptions, source: Path | None) -> "Policy":
        values = {key: getattr(options, key) for key in options_of(PolicyOptions)}
        return cls(source=source, sha256=sha256_of(source) if source else None, **values)

    def __str__(self) -> str:
        parts = [
            f"fail on {self.fail_on or 'low'} severity and above"
            + (", including the bundled tools" if self.fail_on_tools else "")
        ]
        if self.max_database_age is not None:
            parts.append(f"advisories at most {self.max_database_age} days old")
        for key in _LISTS:
            if names := getattr(self, key.replace("-", "_")):
                parts.append(f"{key.replace('-', ' ')}: {', '.join(names)}")
        if self.vex:
            parts.append(f"VEX: {', '.join(map(str, self.vex))}")
        return "; ".join(parts) + (f" ({self.source})" if self.source else "")

    def breaches(self, components: Iterable[Component]) -> Iterator[Finding]:
        """Apply the allow and deny rules to components of any kind."""
        unread = []
        for component in components:
            if denied := next((pattern for pattern in self.deny_packages if _may_name(pattern, component)), None):
                yield component.finding("package", f"the policy denies {denied}")
            elif not self._allows(component):
                yield component.finding("package", "it is not among the packages that the policy allows")
            if not self.has_licence_rules:
                continue
            if component.description is None and not (component.tool or component.asset):
                unread.append(component.name)
            for licence in _licences_of(component):
                if objection := self._objection(licence):
                    yield component.finding("licence", objection)
        if unread:
            advice = "use -f with a folder of wheels, or --base with the base bundle of a delta"
            yield Finding(
                UNCHECKED, f"the licence of {some_of(unread)} is unknown, because no wheel is available; {advice}"
            )

    @property
    def has_licence_rules(self) -> bool:
        return bool(self.allow_licences or self.deny_licences)

    def _allows(self, component: Component) -> bool:
        """A part is judged with the component that contains it."""
        if component.whole or not self.allow_packages:
            return True
        return any(_names(pattern, component, _plain_version(component)) for pattern in self.allow_packages)

    def _objection(self, licence: Licence) -> str | None:
        if licence == UNREAD or is_allowed(licence, self.allow_licences, self.deny_licences):
            return None
        terms = " ".join(licence.terms)
        read_as = f" (read as {terms})" if licence.source != "expression" and terms != licence.text else ""
        return f"the policy does not allow {licence.text}{read_as}"

    def judge(self, findings: Iterable[Finding], today: date, among: Iterable[Component] = ()) -> Iterator[Finding]:
        """Each finding with its waiver or whether it fails, and then a note for each waiver that did nothing.

        `among` has the subject's components, for a VEX statement that holds only within one product.
        """
        vex, present, stated = Vex(self.vex), {component.purl for component in among if self.vex}, 0
        current, used = [rule for rule in self.waivers if rule.expires >= today], set()
        for finding in findings:
            waivers = _waivers_of(finding, [*current, *vex.waivers_for(finding, present)])
            stated += any(waiver.expires == date.max for waiver in waivers)
            used.update(waivers)
            waiver = waivers[0] if waivers else None
            yield dataclasses.replace(finding, waiver=waiver, fails=waiver is None and self._fails(finding))
        for rule in self.waivers:
            if rule not in used:
                state = "matches nothing" if rule in current else f"expired on {rule.expires}"
                yield Finding("waiver", f"the waiver of {rule.id} {state}", rule.package)
        if self.vex and not stated:
            yield Finding("waiver", f"no statement in {some_of([*map(str, self.vex)])} waives a finding")

    def _fails(self, finding: Finding) -> bool:
        if finding.severity == "note" or finding.rule == UNCHECKED:
            return False
        # The newest pip for an old Python has flaws that nobody will fix, and it never runs after the install.
        if finding.tool and finding.rule in ("vulnerability", "licence", "package") and not self.fail_on_tools:
            return False
        if RULES[finding.rule].binding or finding.severity == "unknown":  # nothing shows that it is below the bar
            return True
        return THRESHOLDS.index(finding.severity) >= THRESHOLDS.index(self.fail_on or "low")


def _waivers_of(finding: Finding, waivers: Iterable[Waiver]) -> list[Waiver]:
    """Return those that waive it. An advisory about several CVEs is waived by its own name, or by all of them."""
    names = {name.lower() for name in (finding.id, *finding.aliases)}
    package = finding.package and canonicalize_name(finding.package)
    matching = [waiver for waiver in waivers if waiver.id.lower() in names and waiver.package in (None, package)]
    named = {waiver.id.lower() for waiver in matching}
    if not finding.causes[1:] or finding.id.lower() in named:
        return matching
    if not named.issuperset(map(str.lower, finding.causes)):
        return []
    # The report shows one waiver, so that one has all the reasons.
    reasons = "; ".join(f"{waiver.id}: {waiver.reason}" for waiver in matching)
    return [dataclasses.replace(min(matching, key=lambda waiver: waiver.expires), reason=reasons), *matching]


def _licences_of(component: Component) -> list[Licence]:
    parts = component.asset.parts if component.asset and component.asset.role == "platform" else ()
    if any(part.licence is not None for part in parts):
        return []  # it is made of its parts, and their licences count
    # Wheels of one version can have different licences.
    described = (artifact.description.licence for artifact in component.artifacts if artifact.description)
    return list(dict.fromkeys([component.licence, *described]))


def _may_name(pattern: str, component: Component) -> bool:
    """For a denial, a version that cannot be compared is in every range."""
    version = _plain_version(component)
    return _names(pattern, component, version if parse_version(version) else None)


def _names(pattern: str, component: Component, version: str | None) -> bool:
    """A system package also has the name of its source package, and a file that of its last part."""
    purl = component.purl
    names = {component.name, purl.name, purl.qualifier("upstream").partition("@")[0]}
    return any(matches_pattern(pattern, canonicalize_name(name), version) for name in names if name)


def _plain_version(component: Component) -> str | None:
    """Return the version that a range is compared with. For the deb 1:3.0.7-2, it is 3.0.7."""
    if component.asset is None or component.purl.type == "pypi":
        return component.version
    numbers = re.match(r"(?:\d+:)?(\d{1,18}(?:\.\d{1,18})*)", component.version or "")
    return numbers[1] if numbers else ""
