"""Packages that fetch data when they run."""

from pathlib import Path

import pytest

from tests.checks.servers import warnings_for
from wheelhouse.bundling.checks import downloads
from wheelhouse.host.tables import table

ROWS = {row["projects"][0]: row for row in table(downloads.__file__, "downloads")["data"]}


@pytest.mark.parametrize("project", [project for project, row in ROWS.items() if "folder" in row])
def test_the_lines_that_the_warning_gives_end_it(index, project):
    index.add(project, "1.0")
    (warning,) = warnings_for("debian12", project)
    Path("wheelhouse.toml").write_text(warning.partition("wheelhouse.toml:")[2], encoding="utf-8")
    Path(ROWS[project]["folder"]).mkdir()
    Path(ROWS[project]["folder"], "data").write_bytes(b"data")
    assert warnings_for("debian12", project) == []


def test_a_pipeline_for_spacy_is_a_package(index):
    index.add("spacy", "3.8")
    index.add("de-core-news-sm", "3.8")
    assert "its trained pipelines" in warnings_for("debian12", "spacy")[0]
    assert warnings_for("debian12", "spacy", "de-core-news-sm") == []


def test_one_warning_for_the_hub_and_none_where_weights_are_carried(index):
    index.add("sentence-transformers", "5.0", ["transformers"])
    index.add("transformers", "5.0")
    (warning,) = warnings_for("debian12", "sentence-transformers")
    assert "--model OWNER/NAME" in warning
    Path("model.safetensors").write_bytes(b"weights")
    assert warnings_for("debian12", "sentence-transformers", files=["model.safetensors"]) == []
