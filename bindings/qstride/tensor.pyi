# Arrays are Any: they may be NumPy's, PyTorch's or CuPy's, and only NumPy need be installed.
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

_Binary: TypeAlias = Literal["sum", "product", "max", "min"]
_Semiring: TypeAlias = Literal["plus-times", "max-plus", "min-plus"]
_Unary: TypeAlias = Literal[
    "identity", "conj", "negative", "abs", "abs2", "real", "imag", "square", "reciprocal",
    "sqrt", "exp", "log", "sin", "cos", "tanh", "sigmoid", "relu",
]  # fmt: skip
_Path: TypeAlias = Sequence[Sequence[int] | str]

class Plan:
    def __call__(
        self,
        *operands: Any,
        alpha: complex | None = None,
        beta: complex | None = None,
        gamma: complex | None = None,
        c: Any = None,
        out: Any = None,
        threads: int = 0,
    ) -> Any: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def path(self) -> list[tuple[int, int]]: ...
    @property
    def multiply_adds(self) -> float: ...
    @property
    def workspace_bytes(self) -> int: ...

def contract(
    *args: Any,
    alpha: complex | None = None,
    beta: complex | None = None,
    c: Any = None,
    conjugate: bool | Sequence[bool] = False,
    semiring: _Semiring = "plus-times",
    path: _Path | None = None,
    dtype: Any = None,
    out: Any = None,
    threads: int = 0,
) -> Any: ...
def permute(
    *args: Any,
    alpha: complex | None = None,
    unary: _Unary | None = None,
    dtype: Any = None,
    out: Any = None,
    threads: int = 0,
) -> Any: ...
def reduce(
    *args: Any,
    op: _Binary = "sum",
    unary: _Unary | None = None,
    alpha: complex | None = None,
    beta: complex | None = None,
    c: Any = None,
    dtype: Any = None,
    out: Any = None,
    threads: int = 0,
) -> Any: ...
def elementwise(
    *args: Any,
    op: _Binary | Sequence[_Binary] = "sum",
    unary: _Unary | Sequence[_Unary | None] | None = None,
    alpha: complex | None = None,
    beta: complex | None = None,
    gamma: complex | None = None,
    dtype: Any = None,
    out: Any = None,
    threads: int = 0,
) -> Any: ...
def slogdet(
    matrices: Any,
    *,
    inverse: bool = False,
    condition: bool = False,
    out: tuple[Any, ...] | None = None,
    threads: int = 0,
) -> tuple[Any, ...]: ...
def plan_contract(
    *args: Any,
    c: Any = None,
    conjugate: bool | Sequence[bool] = False,
    semiring: _Semiring = "plus-times",
    path: _Path | None = None,
    dtype: Any = None,
    out: Any = None,
) -> Plan: ...
def plan_permute(
    *args: Any, unary: _Unary | None = None, dtype: Any = None, out: Any = None
) -> Plan: ...
def plan_reduce(
    *args: Any,
    op: _Binary = "sum",
    unary: _Unary | None = None,
    c: Any = None,
    dtype: Any = None,
    out: Any = None,
) -> Plan: ...
def plan_elementwise(
    *args: Any,
    op: _Binary | Sequence[_Binary] = "sum",
    unary: _Unary | Sequence[_Unary | None] | None = None,
    dtype: Any = None,
    out: Any = None,
) -> Plan: ...
