"""Writes the metadata that makes a folder of rpms a repository. It is not compressed, as builds of zlib differ."""

import hashlib
import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from wheelhouse.assets.rpm.header import Header
from wheelhouse.assets.rpm.metadata import COMMON, FILELISTS, FLAGS, REPO, RPM
from wheelhouse.assets.rpm.package import RELATIONS
from wheelhouse.assets.rpm.versions import Evr

REPOMD = "repodata/repomd.xml"

_FLAG_NAMES = {bits: name for name, bits in FLAGS.items()}
_USUAL_FILES = re.compile(r"/etc/|.*bin/|/usr/lib/sendmail$")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def render_repodata(headers: Mapping[str, Header], modules: str) -> dict[str, str]:
    """Render the metadata of an rpm repository.

    `headers` is by each file's place in the repository, and so is the result.
    """
    required = {needed.name for header in headers.values() for needed in header.package.requires}
    count = {"packages": str(len(headers))}
    primary = Element("metadata", {"xmlns": COMMON, "xmlns:rpm": RPM, **count})
    filelists = Element("filelists", {"xmlns": FILELISTS, **count})
    for href, header in sorted(headers.items()):
        package = header.package
        assert package.location
        details = _describe(SubElement(primary, "package", type="rpm"), header, href)
        listed = SubElement(filelists, "package", pkgid=package.location.checksum, name=package.name, arch=package.arch)
        SubElement(listed, "version", _evr(package.evr))
        for path in package.files:
            SubElement(listed, "file").text = path
            if path in required or _USUAL_FILES.match(path):  # dnf 5 does not read filelists.xml
                SubElement(details, "file").text = path
    parts = {"primary.xml": _text(primary), "filelists.xml": _text(filelists), "modules.yaml": modules}
    texts = {f"repodata/{name}": text for name, text in parts.items() if text}
    repomd = Element("repomd", xmlns=REPO)
    for href, text in texts.items():
        data = SubElement(repomd, "data", type=href.removeprefix("repodata/").partition(".")[0])
        SubElement(data, "checksum", type="sha256").text = hashlib.sha256(text.encode()).hexdigest()
        SubElement(data, "location", href=href)
        SubElement(data, "timestamp").text = "1"
        SubElement(data, "size").text = str(len(text.encode()))
    return {**texts, REPOMD: _text(repomd)}


def _describe(record: Element, header: Header, href: str) -> Element:
    package = header.package
    assert package.location
    SubElement(record, "name").text = package.name
    SubElement(record, "arch").text = package.arch
    SubElement(record, "version", _evr(package.evr))
    SubElement(record, "checksum", type="sha256", pkgid="YES").text = package.location.checksum
    SubElement(record, "summary").text = SubElement(record, "description").text = header.summary
    SubElement(record, "time", file="0", build="0")
    SubElement(record, "size", package=str(package.location.size), installed=str(header.installed_size), archive="0")
    SubElement(record, "location", href=href)
    details = SubElement(record, "format")
    for name, text in ("license", header.licence), ("vendor", package.vendor), ("sourcerpm", package.source_rpm):
        SubElement(details, f"rpm:{name}").text = text
    SubElement(details, "rpm:header-range", start=str(header.span[0]), end=str(header.span[1]))
    for relation in RELATIONS:
        entries = SubElement(details, f"rpm:{relation}")
        for capability in getattr(package, relation):
            entry = SubElement(entries, "rpm:entry", name=capability.name)
            if capability.flags in _FLAG_NAMES:
                entry.attrib.update(flags=_FLAG_NAMES[capability.flags], **_evr(capability.evr))
            if relation == "requires" and capability in header.prerequisites:
                entry.set("pre", "1")
    return details


def _evr(evr: Evr) -> dict[str, str]:
    return {"epoch": evr.epoch or "0", "ver": evr.version, **({"rel": evr.release} if evr.release else {})}


def _text(root: Element) -> str:
    indent(root, "")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("?", tostring(root, "unicode")) + "\n"
