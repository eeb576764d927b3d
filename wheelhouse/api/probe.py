"""`wheelhouse.probe`."""


def probe() -> str:
    """Return the text of a standalone script. Run on a server, it writes a server.json to give as a target."""
    from wheelhouse.targets.probe_script import probe_script

    return probe_script()
