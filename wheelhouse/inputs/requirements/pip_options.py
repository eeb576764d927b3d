"""The options that a requirements file, or a pip command pasted into one, may hold."""

import hashlib
import re

from wheelhouse.inputs.reader import BadInputError, quoted

_SHORT = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
    "-C": "--config-settings",
    "-d": "--dest",
    "-t": "--target",
    "-w": "--wheel-dir",
    "-U": "--upgrade",
    "-I": "--ignore-installed",
    "-q": "--quiet",
    "-v": "--verbose",
    "-Z": "--always-unzip",
}
# Each option that becomes one of the job's, with its key there.
JOB_KEYS = {
    "--index-url": "index_url",
    "--pypi-url": "index_url",
    "--extra-index-url": "extra_index_urls",
    "--find-links": "find_links",
    "--trusted-host": "trusted_hosts",
    "--only-binary": "only_binary",
    "--no-binary": "no_binary",
    "--no-index": "no_index",
    "--pre": "pre",
}
_IGNORED_FLAGS = """
    --upgrade --user --quiet --verbose --force-reinstall --ignore-installed --no-cache-dir --no-cache --no-compile
    --system --break-system-packages --disable-pip-version-check --no-build-isolation --no-warn-script-location
    --always-unzip --use-pep517 --no-use-pep517 --no-input --allow-all-external --use-wheel --dev
"""
_IGNORED_VALUED = """
    --config-settings --global-option --install-option --use-feature --use-deprecated --dest --target --wheel-dir
    --prefix --timeout --default-timeout --retries --cache-dir --upgrade-strategy --progress-bar --root-user-action
    --allow-external --allow-unverified --all-releases --only-final
"""
IGNORED = {*_IGNORED_FLAGS.split(), *_IGNORED_VALUED.split()}
_FLAGS = {"--no-index", "--pre", "--prefer-binary", "--require-hashes", *_IGNORED_FLAGS.split()}
_HONOURED = {"--requirement", "--constraint", "--editable", "--hash", "--prefer-binary", "--require-hashes", *JOB_KEYS}
_COMMAND_LINE_ONLY = {"--no-deps", "--proxy", "--cert", "--client-cert", "--platform", "--python-version"}


def parse_options(words: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Return each option by its long name, with its value, and the words that belong to none."""
    options, others, rest = [], [], iter(words)
    for word in rest:
        if not word.startswith("-"):
            others.append(word)
            continue
        if word.startswith("--"):
            written, _, value = word.partition("=")
        else:
            written, value = word[:2], word[2:].removeprefix("=")
        option = _long_name(written, word)
        if option not in _FLAGS and not value and (not (value := next(rest, "")) or value.startswith("--")):
            raise BadInputError(f"{written} needs a value")
        if option in _FLAGS & _HONOURED and value:
            raise BadInputError(f"{written} takes no value")
        options.append((option, value))
    return options, others


def _long_name(written: str, word: str) -> str:
    if written in _SHORT or written in _HONOURED | IGNORED:
        return _SHORT.get(written, written)
    if written in _COMMAND_LINE_ONLY:
        spelling = "-t" if written in ("--platform", "--python-version") else written
        raise BadInputError(f"{written} would apply to all packages; remove it, and pass {spelling} to wheelhouse")
    longer = [option for option in _HONOURED if option.startswith(written)]  # pip takes any clear abbreviation
    if len(longer) == 1:
        return longer[0]
    import difflib

    near = difflib.get_close_matches(written[:40], sorted(_HONOURED), 1, 0.75)
    raise BadInputError(f"{quoted(word.partition('=')[0])} is not an option" + (f"; try {near[0]}" if near else ""))


def checked_hash(value: str) -> str:
    """Check a hash, and return it as "sha256:..." in lower case."""
    algorithm, _, digest = value.lower().partition(":")
    if algorithm not in ("sha256", "sha384", "sha512"):
        raise BadInputError(f"--hash takes sha256:, sha384: or sha512: and the digest, not {quoted(value)}")
    length = hashlib.new(algorithm).digest_size * 2
    if not re.fullmatch(rf"[0-9a-f]{{{length}}}", digest):
        raise BadInputError(f"the hash {quoted(value)} is not {length} hexadecimal digits")
    return f"{algorithm}:{digest}"
