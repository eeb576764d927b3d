import pytest

from wheelhouse.host.text import parse_toml


@pytest.mark.parametrize("part", ["a.", '"a.b" . ', "''.", r'"\"".'])
@pytest.mark.parametrize("line", ["{}z = 1", "[{}z]", "[[{}z]]", "t = {{ {}z = 1 }}"])
def test_a_toml_key_may_have_32_parts_and_no_more(part, line):
    assert parse_toml(line.format(part * 31))
    with pytest.raises(ValueError, match="limit of 32 parts"):
        parse_toml(line.format(part * 32))


def test_deep_nesting_is_bad_toml():
    with pytest.raises(ValueError, match="nested"):
        parse_toml("a = " + "[" * 5000)
