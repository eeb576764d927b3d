"""The first page of help. It imports nothing, since loading click takes twice as long as starting Python."""

# Each command is the function of that name in the module of that name.
_GROUPS = {
    "Online": {
        "bundle": "Download packages and their dependencies, with an installer",
        "stock": "Download packages for a mirror that many teams share",
        "rehearse": "Test a bundle in an image or root like the server",
        "lock": "Resolve dependencies and write a lock file for each target",
        "targets": "List the system names that -t accepts",
        "probe": "Write a script that collects facts about a server, for -t",
        "advisories": "Download the vulnerability database that `audit` uses",
        "cache": "Show or prune the download cache",
    },
    "On either side": {
        "show": "List packages, sizes, the install order and system libraries",
        "why": "Show why a package is included",
        "verify": "Check a bundle's files against their hashes",
        "audit": "Check for vulnerabilities, damaged files and licences",
        "diff": "Show what changed between two bundles or locks",
        "sbom": "Print a software bill of materials (SBOM)",
        "merge": "Combine a base bundle and its deltas into a complete bundle",
    },
    "Offline": {
        "install": "Install a bundle with no network",
        "mirror": "Create, update or prune a static package index",
        "publish": "Upload to Nexus, Artifactory, devpi or pypiserver",
        "serve": "Serve a mirror or a bundle as a package index",
        "wanted": "List the packages that were requested but not in a mirror",
    },
}
COMMANDS = {name: summary for group in _GROUPS.values() for name, summary in group.items()}

_HEAD = """Usage: wheelhouse COMMAND [ARGS]...

  Install Python packages on a server that has no internet access.

  Example:
    wheelhouse bundle -r requirements.txt -t rhel9 -o bundle    (online)
    python3 bundle/install.py --venv env                        (offline)
"""
_OPTIONS = """Options:
  --version   Show the version
  -h, --help  Show this help, or the help of a command
"""


def overview() -> str:
    groups = (
        f"{title}:\n" + "".join(f"  {name:<10}  {summary}\n" for name, summary in group.items())
        for title, group in _GROUPS.items()
    )
    return "\n".join([_HEAD, *groups, _OPTIONS])
