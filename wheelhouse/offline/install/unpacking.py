"""From what the user named, and the options that vouch for it, to a folder that the installer can read."""

import contextlib
import os

from ..bundle.assembly import assembled
from ..bundle.manifest import IS_STOCK, MANIFEST
from ..bundle.opening import Bundle
from ..bundle.shape import require_shape
from ..system.failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from typing import Iterator

    from .report import Report


@contextlib.contextmanager
def opened(path, options, report):
    # type: (str, argparse.Namespace, Report) -> Iterator[tuple[Bundle, frozenset[str]]]
    """Yield the bundle as a folder, and the members that it lacks because a delta left them out."""
    if not os.path.isdir(path):
        report.say("Reading " + path)
    bundles = [Bundle(path)]
    try:
        bundle = bundles[0]
        signer = bundle.authenticate(options.expect_digest, options.signers)
        if signer:
            report.say("Signed by " + signer)
        # Otherwise the installer checks only what it is about to use.
        if signer or options.expect_digest or not bundle.is_intact(MANIFEST):
            bundle.insist_intact()
        if bundle.manifest.get(IS_STOCK):
            raise Failure(
                "this bundle is meant for a mirror: its packages may conflict, so they are not installed together",
                hint="Add it to a mirror with: wheelhouse mirror BUNDLE --into DIR. Then install with pip.",
            )
        require_shape(bundle.manifest, os.path.join(path, MANIFEST))
        report.facts.update(digest=bundle.digest, signer=signer)
        if bundle.members.folder and not bundle.delta:
            yield bundle, frozenset()
            return
        for base in options.base if bundle.delta else ():
            bundles.append(Bundle(base))
        with assembled(bundle, bundles[1:], options.venv or options.target or options.files_to) as found:
            yield found
    finally:
        for held in bundles:
            held.members.close()
