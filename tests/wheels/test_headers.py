"""pip reads a wheel's headers with email.parser. What it takes for a dependency, we must too."""

import email.parser
import random

from wheelhouse.wheels.metadata import parse_headers

PIECES = ["Name", "name", "Requires-Dist", "From ", "From", ":", ": ", " ", "\t", "x", "é", "\x0c", "\x85", "\u2028"]
ENDS = ["\n", "\n", "\r\n", "\r", ""]


def test_any_header_block_is_read_as_pip_reads_it():
    chance = random.Random(1)
    for _ in range(5000):
        starts = chance.choices(["Name: ", "Requires-Dist:", " ", ""], [3, 3, 2, 1], k=chance.randint(1, 6))
        lines = (start + "".join(chance.choices(PIECES, k=chance.randint(0, 3))) for start in starts)
        text = "".join(line + chance.choice(ENDS) for line in lines)
        expected = {}
        for name, value in email.parser.HeaderParser().parsestr(text).items():
            if name:
                expected.setdefault(name.lower(), []).append(value.split())
        found = parse_headers(text.encode())
        assert {name: [value.split() for value in values] for name, values in found.items()} == expected, text
