"""Rewrites the gate methods in the module's type stubs from the installed module's gate table."""

from pathlib import Path

import qstride as qs

STUBS = Path(__file__).parents[1] / "bindings/qstride/_core.pyi"
START, END = "for each row of the gate table.\n", "    # fmt: on\n"
TYPES = {"pauli": "str", "matrix": "ArrayLike", "entries": "ArrayLike", "qubits": "_Indices"}


def method(gate: qs.Gate) -> str:
    types = TYPES | dict.fromkeys(gate.params, "_Angle")
    arguments = ", ".join(f"{name}: {types.get(name, '_Index')}" for name in gate.arguments)
    return f"    def {gate.name}(self, {arguments}, /, **kw: Unpack[_Controls]) -> Self: ...\n"


def updated(stubs: str) -> str:
    head, tail = stubs[: stubs.index(START) + len(START)], stubs[stubs.index(END) :]
    return head + "".join(map(method, qs.gates())) + tail


if __name__ == "__main__":
    STUBS.write_text(updated(STUBS.read_text()))
