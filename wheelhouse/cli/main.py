"""Where the `wheelhouse` program starts."""

import gc
import sys

from wheelhouse.cli.overview import overview


def main() -> None:
    if sys.argv[1:] in (["--help"], ["-h"]):
        sys.stdout.write(overview())
        return
    # A run makes many small objects and little garbage; collecting at the usual rate costs a tenth of its time.
    gc.set_threshold(500_000, 50, 100)
    sys.setswitchinterval(0.05)  # our threads soon wait for the network anyway, and each forced switch costs time
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # httpx would import its own command line, with rich and pygments: half of the time that it takes to load.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from wheelhouse.cli.signals import Signals
    from wheelhouse.host.memory import return_freed_memory

    return_freed_memory()
    signals = Signals()
    try:
        from wheelhouse.cli.dispatch import run

        run()
    except KeyboardInterrupt:
        signals.stop()
    finally:
        gc.freeze()  # spares the exit a last collection
