"""Markdown tables."""

from collections.abc import Iterable, Mapping


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 1000 else f"{value:#.3g}".rstrip(".")
    return "-" if value is None else str(value)


def print_table(rows: Iterable[Mapping[str, object]]) -> None:
    """Prints each row as it comes; the keys of the first are the headings."""
    for number, row in enumerate(rows):
        if number == 0:
            print("| " + " | ".join(row) + " |")
            print("|" + "---|" * len(row))
        print("| " + " | ".join(map(_cell, row.values())) + " |", flush=True)
    print()
