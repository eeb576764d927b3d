"""Print the line and branch coverage of each package, from the data that scripts/coverage collected."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import coverage

COUNTS = ("covered_lines", "num_statements", "covered_branches", "num_branches")


def measured_files() -> dict[str, dict[str, int]]:
    """Return the counts of every source file, including those that no test loaded."""
    data = coverage.Coverage(data_suffix=False)
    data.load()
    data.combine()
    data.save()
    report = Path(".coverage-data/report.json")
    data.json_report([str(path) for path in Path("wheelhouse").rglob("*.py")], outfile=str(report))
    files = json.loads(report.read_text(encoding="utf-8"))["files"]
    return {name: file["summary"] for name, file in files.items()}


def package_of(name: str) -> str:
    folders = Path(name).parent.parts[1:]
    if folders[:1] == ("offline",):
        return "/".join(folders[:2])
    return folders[0] if folders else "(top level)"


def row(name: str, counts: Counter[str]) -> str:
    covered_lines, lines, covered_branches, branches = (counts[key] for key in COUNTS)
    branch_share = f"{covered_branches / branches:.1%}" if branches else "-"
    return f"{name:22}{lines:8}{covered_lines / max(lines, 1):9.1%}{branches:10}{branch_share:>9}"


def main() -> None:
    packages: dict[str, Counter[str]] = defaultdict(Counter)
    for name, summary in measured_files().items():
        packages[package_of(name)].update({key: summary[key] for key in COUNTS})
    print(f"{'Package':22}{'Lines':>8}{'Covered':>9}{'Branches':>10}{'Covered':>9}")
    for name in sorted(packages):
        print(row(name, packages[name]))
    print(row("Total", sum(packages.values(), Counter())))


if __name__ == "__main__":
    main()
