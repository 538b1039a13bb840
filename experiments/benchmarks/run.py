"""Run the benchmarks and print their table. Exits with 1 on a missed target or a wrong answer."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from harness import run_case, table


def main() -> int:
    files = Path(__file__).parent.glob("*.py")
    known = sorted(path.stem for path in files if "\nCASES" in path.read_text(encoding="utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(known)}")
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases with this in their name")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(known)}")

    rows = []
    for name in arguments.names or known:
        for case in import_module(name).CASES:
            if arguments.k.lower() in case.name.lower():
                print(f"{name}: {case.name}", file=sys.stderr)
                rows += run_case(case)
    print(table(rows))
    return int(any(row.failed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
