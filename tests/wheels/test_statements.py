"""Which import statements stop a module's import when they fail."""

import pytest

from wheelhouse.wheels.imports import ImportGraph
from wheelhouse.wheels.statements import find_starts, statements

TRY = "try:\n    import gone\n"
NEEDED = [
    *("\ufeffimport gone", "import\tgone", "import os; import gone", "from os import path; import gone"),
    *("import os, \\\n  gone", "from gone \\\n  import a", "from gone import \\\r\n  a"),
    *('a = \'"""\'\nimport gone', "# '" + "''\nimport gone", '"""Use \'' + '\'\'."""\nimport gone'),
    *(
        TRY + "except ImportError:\n    raise ImportError(\n        'Install it'\n    )",
        TRY + "except:\n\n    sys.exit(1)",
    ),
    *(TRY + "except KeyError:\n    pass", TRY + "finally:\n    pass", "with catch_warnings():\n    import gone"),
]
OPTIONAL = [
    *('"""\nimport gone\n"""', "'" + "''\n" + TRY + "finally:\n    pass\n'" + "''", "def f():\n    import gone"),
    *(TRY + "except ImportError:\n    pass", TRY + "except (KeyError, Exception):\n    pass"),
    *(TRY + "except ImportError:\n    if a:\n        raise", TRY + "except ERRORS:\n    pass"),
    *(TRY + "except ModuleNotFoundError:\n    pass\nexcept ImportError:\n    raise", "if a:\n    import gone"),
    *("with suppress(ImportError):\n    import gone", "try:\n    if a:\n        import gone\nfinally:\n    pass"),
]


def needs_it(code):
    graph = ImportGraph(["app.py"], lambda path: statements(find_starts(code.encode())))
    return "gone" in dict(graph.run_by(["app"]))["app.py"]


@pytest.mark.parametrize("code", NEEDED + OPTIONAL)
def test_an_import_counts_only_if_the_module_cannot_do_without_it(code):
    assert needs_it(code) == (code in NEEDED)
