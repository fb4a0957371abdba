# Written by `python -m scripts.generate`, from the module and bindings/types.toml.
# mypy: disable-error-code="overload-overlap"
import numpy as np
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numpy.typing import ArrayLike, NDArray
from qstride._types import _Angle, _Array, _CircuitFigures, _ContextTest, _Device, _ExpectationOptions, _Flags, _Floats, _GateFigures, _HasDict, _Index, _Indices, _Method, _Model, _Noise, _Observable, _Observables, _Params, _Path, _Precision, _Reals, _Rows, _StateLike, _TimeUnit, _Timing, _Values
from typing import Any, Literal, Self, Unpack, overload

__version__: str

class InputError(ValueError): ...

class ResourceError(MemoryError): ...

class DeviceError(RuntimeError): ...

class Action:
    """A matrix that applies where every control holds."""
    @property
    def matrix(self) -> NDArray[np.complex128]:
        """targets[0] is the lowest bit of its indices."""
    @property
    def targets(self) -> list[int]: ...
    @property
    def controls(self) -> list[int]:
        """With those in the gate's name."""
    @property
    def control_values(self) -> list[int]: ...

class Expression:
    """An angle that depends on parameters."""
    @overload
    def __add__(self, other: Expression, /) -> Expression: ...
    @overload
    def __add__(self, other: float, /) -> Expression: ...
    def __radd__(self, other: float, /) -> Expression: ...
    @overload
    def __sub__(self, other: Expression, /) -> Expression: ...
    @overload
    def __sub__(self, other: float, /) -> Expression: ...
    def __rsub__(self, other: float, /) -> Expression: ...
    @overload
    def __mul__(self, other: Expression, /) -> Expression: ...
    @overload
    def __mul__(self, other: float, /) -> Expression: ...
    def __rmul__(self, other: float, /) -> Expression: ...
    @overload
    def __truediv__(self, other: Expression, /) -> Expression: ...
    @overload
    def __truediv__(self, other: float, /) -> Expression: ...
    def __rtruediv__(self, other: float, /) -> Expression: ...
    @overload
    def __pow__(self, other: Expression, /) -> Expression: ...
    @overload
    def __pow__(self, other: float, /) -> Expression: ...
    def __rpow__(self, other: float, /) -> Expression: ...
    def __neg__(self) -> Expression: ...

class Parameter(Expression):
    """A number that is given later, by name."""
    def __init__(self, name: str) -> None: ...
    @property
    def name(self) -> str: ...

class Circuit:
    """A list of ops. Each method that adds one chains."""
    def __init__(self, num_qubits: _Index, num_clbits: _Index | None = None) -> None: ...
    @property
    def num_qubits(self) -> int: ...
    @property
    def num_clbits(self) -> int: ...
    @property
    def registers(self) -> dict[str, tuple[int, int]]:
        """The first bit and the width of each."""
    @property
    def parameters(self) -> dict[str, float | None]:
        """The default value of each, or None, in the order of a row of values."""
    def bind(self, params: _Params) -> Circuit:
        """A copy with these values in place of its parameters."""
    def measure(self, qubits: _Indices, clbits: _Indices, variable: str | None = None) -> Self:
        """Reads qubits[i] into clbits[i], or into that bit of a variable."""
    def measure_all(self) -> Self:
        """Reads qubit i into classical bit i."""
    def barrier(self, *args: _Index) -> Self:
        """Marks a place in the circuit; it changes no state."""
    def actions(self) -> list[Action]:
        """Each gate as a matrix, its targets and its controls."""
    @staticmethod
    def from_dict(data: dict[str, Any]) -> Circuit:
        """From the JSON format, as Python objects."""
    @staticmethod
    def from_json(text: str) -> Circuit: ...
    def to_dict(self) -> dict[str, Any]: ...
    def to_json(self) -> str: ...
    def to_qasm(self) -> str:
        """As OpenQASM 3."""
    def __len__(self) -> int: ...
    def begin_if(self, condition: _Indices | str, equals: _Index | None = None) -> Self:
        """Opens a block that runs if these bits hold `equals`, or 1."""
    def begin_while(self, condition: _Indices | str, equals: _Index | None = None) -> Self:
        """Opens a block that repeats while they do."""
    def begin_else(self) -> Self:
        """Starts the other branch of the open `if`."""
    def end(self) -> Self:
        """Closes the innermost block."""
    def break_loop(self) -> Self:
        """Leaves the innermost loop."""
    def continue_loop(self) -> Self:
        """Goes back to the innermost loop's condition."""
    def reset(self, qubits: _Indices) -> Self:
        """Puts each qubit in state 0."""
    def add_register(self, name: str, first: _Index, width: _Index = 1) -> Self:
        """Names a run of classical bits, for Result.records."""
    def add_variable(self, name: str, type: str) -> Self:
        """Adds storage that starts as 0 and is no part of the counts."""
    def add_parameter(self, name: str | Parameter, default: float | None = None) -> Self:
        """Declares a parameter, which no op need use."""
    def assign(self, value: _Angle, clbits: _Indices | None = None, variable: str | None = None) -> Self:
        """Writes a value to classical bits, to a variable, or to those bits of a variable."""
    def append(self, gate: str, qubits: _Indices, params: Iterable[_Angle] = (), controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Adds a gate of the table by its name."""
    def label(self, name: str, qubits: _Indices, span: _Index = 1) -> Self:
        """Names the last `span` ops as one gate on these qubits, for a noise model."""
    def delay(self, duration: float | None, qubits: _Indices | None = None, unit: _TimeUnit = "dt") -> Self:
        """Lets qubits wait, which only a noise model sees."""
    def readout_error(self, matrix: ArrayLike, clbits: _Indices, variable: str | None = None) -> Self:
        """Records the value v of these classical bits as r with probability matrix[v][r]."""
    def id(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Identity"""
    def x(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Pauli X"""
    def y(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Pauli Y"""
    def z(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Pauli Z"""
    def h(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Hadamard"""
    def s(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Square root of Z"""
    def sdg(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Inverse of s"""
    def t(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Fourth root of Z"""
    def tdg(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Inverse of t"""
    def sx(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Square root of X"""
    def sxdg(self, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Inverse of sx"""
    def rx(self, theta: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta X / 2)"""
    def ry(self, theta: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta Y / 2)"""
    def rz(self, phi: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i phi Z / 2)"""
    def r(self, theta: _Angle, phi: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta (X cos phi + Y sin phi) / 2)"""
    def p(self, theta: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """diag(1, exp(i theta))"""
    def u(self, theta: _Angle, phi: _Angle, lam: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """p(phi) ry(theta) p(lam), as a product"""
    def u1(self, theta: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """The same as p"""
    def u2(self, phi: _Angle, lam: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """u(pi / 2, phi, lam)"""
    def u3(self, theta: _Angle, phi: _Angle, lam: _Angle, qubit: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """The same as u"""
    def cx(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled x"""
    def cy(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled y"""
    def cz(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled z"""
    def ch(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled h"""
    def cs(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled s"""
    def csdg(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled sdg"""
    def csx(self, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled sx"""
    def crx(self, theta: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled rx"""
    def cry(self, theta: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled ry"""
    def crz(self, theta: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled rz"""
    def cp(self, theta: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled p"""
    def cu(self, theta: _Angle, phi: _Angle, lam: _Angle, gamma: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled exp(i gamma) u(theta, phi, lam)"""
    def cu1(self, theta: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """The same as cp"""
    def cu3(self, theta: _Angle, phi: _Angle, lam: _Angle, control: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled u"""
    def swap(self, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Exchanges two qubits"""
    def iswap(self, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """swap, with a factor i on 01 and 10"""
    def dcx(self, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """cx from the first qubit, then cx from the second"""
    def ecr(self, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Echoed cross-resonance"""
    def rxx(self, theta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta XX / 2)"""
    def ryy(self, theta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta YY / 2)"""
    def rzz(self, theta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta ZZ / 2)"""
    def rzx(self, theta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta ZX / 2), with Z on the first qubit"""
    def xx_plus_yy(self, theta: _Angle, beta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Rotates between 01 and 10, with the phase beta"""
    def xx_minus_yy(self, theta: _Angle, beta: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Rotates between 00 and 11, with the phase beta"""
    def fsim(self, theta: _Angle, phi: _Angle, qubit1: _Index, qubit2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta (XX + YY) / 2), with a factor exp(-i phi) on 11"""
    def ccx(self, control1: _Index, control2: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """x with two controls"""
    def ccz(self, control1: _Index, control2: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """z with two controls"""
    def cswap(self, control: _Index, target1: _Index, target2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Controlled swap"""
    def rccx(self, control: _Index, target1: _Index, target2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """ccx up to relative phases"""
    def c3x(self, control1: _Index, control2: _Index, control3: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """x with three controls"""
    def c3sx(self, control1: _Index, control2: _Index, control3: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """sx with three controls"""
    def rcccx(self, control1: _Index, control2: _Index, target1: _Index, target2: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """c3x up to relative phases"""
    def c4x(self, control1: _Index, control2: _Index, control3: _Index, control4: _Index, target: _Index, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """x with four controls"""
    def gphase(self, theta: _Angle, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Multiplies the state by exp(i theta)"""
    def pauli_rot(self, theta: _Angle, pauli: str, qubits: _Indices, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """exp(-i theta P / 2) for a Pauli string P"""
    def diagonal(self, entries: ArrayLike, qubits: _Indices, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Any diagonal unitary"""
    def unitary(self, matrix: ArrayLike, qubits: _Indices, /, *, controls: _Indices | None = None, control_values: _Indices | None = None, label: str | None = None) -> Self:
        """Any unitary matrix"""
    def depolarizing(self, p: float, qubits: _Indices, /) -> Self:
        """(1 - p) rho + p I / 2^k, on k qubits"""
    def bit_flip(self, p: float, qubits: _Indices, /) -> Self:
        """X with probability p"""
    def phase_flip(self, p: float, qubits: _Indices, /) -> Self:
        """Z with probability p"""
    def amplitude_damping(self, gamma: float, qubits: _Indices, /) -> Self:
        """State 1 decays to 0 with probability gamma"""
    def phase_damping(self, gamma: float, qubits: _Indices, /) -> Self:
        """Multiplies coherences by sqrt(1 - gamma)"""
    def pauli_channel(self, px: float, py: float, pz: float, qubits: _Indices, /) -> Self:
        """X, Y or Z, with these probabilities"""
    def thermal_relaxation(self, t1: float, t2: float, time: float, qubits: _Indices, /) -> Self:
        """State 1 survives with exp(-time / t1), and coherences with exp(-time / t2)"""
    def reset_error(self, p0: float, p1: float, qubits: _Indices, /) -> Self:
        """Resets to state 0 with probability p0, and to state 1 with p1"""
    def pauli_error(self, paulis: Mapping[str, float], qubits: _Indices, /) -> Self:
        """Each string of `paulis` with its probability in `params`, and otherwise nothing"""
    def coherent_error(self, matrix: ArrayLike, qubits: _Indices, /) -> Self:
        """A unitary, given in `matrix`"""
    def kraus(self, matrices: Iterable[ArrayLike], qubits: _Indices, /) -> Self:
        """Any channel, given in `matrices`"""
    def channel(self, channel: Channel, qubits: _Indices) -> Self:
        """Adds a Channel, as a Kraus set."""
    def slogdet(self, noise: _Noise | None = None) -> tuple[float, float]:
        """The sign and ln |det| of the whole circuit's superoperator."""
    def figures(self, noise: _Noise | None = None) -> _CircuitFigures:
        """Those of slogdet, with a mean that cannot overflow, the unitarity, and more."""
    def draw(self, *, width: _Index = 100, first_op: _Index = 0, max_ops: _Index = 500, qubits: _Indices | None = None) -> str:
        """As text, with a wire for each qubit."""
    def _repr_html_(self) -> str: ...

def load(path: _Path) -> Circuit:
    """Reads a file in any of the formats."""

def loads(text: str) -> Circuit:
    """Reads text in any of the formats."""

def family(name: str, qubits: _Index, seed: _Index = 1) -> Circuit:
    """A benchmark circuit."""

def family_names() -> list[str]: ...

class Gate:
    """A row of the gate table."""
    @property
    def name(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def params(self) -> list[str]:
        """The names of its angles."""
    @property
    def arguments(self) -> list[str]:
        """Those of its method of Circuit."""

def gates() -> list[Gate]:
    """The gate table."""

def _reads_cirq_gate(cirq_type: str) -> bool: ...

def _add_cirq_gate(circuit: Circuit, cirq_type: str, fields: dict[str, Any], qubits: tuple[Any, ...], wires: dict[Any, int], controls: Sequence[tuple[_Index, _Index]], encode: Callable[[object], object]) -> None: ...

def _cirq_condition(condition: Any, records: Mapping[str, Sequence[Sequence[_Index]]], encode: Callable[[object], object]) -> str:
    """As the text of an expression. `records` has the bits of each measurement, by key."""

def _finally_measured(circuit: Circuit) -> list[int]:
    """For each classical bit, the qubit of its final measurement, or -1."""

class NoiseWarning(UserWarning):
    """A noise model may not do what was meant."""

class NoiseModel:
    """Rules that give gates their errors. Each method that adds one chains."""
    def __init__(self, *, dt: float | None = None) -> None: ...
    @staticmethod
    def load(path: _Path, *, dt: float | None = None) -> NoiseModel:
        """Reads qstride's JSON, Aer's or IBM's backend properties."""
    @staticmethod
    def from_dict(data: dict[str, Any] | _HasDict, *, dt: float | None = None) -> NoiseModel:
        """The same from Python objects, or from what has to_dict, such as Aer's model."""
    def add(self, gates: str | Iterable[str], channel: str | Channel, *args: float | Mapping[str, float] | ArrayLike, qubits: _Indices | None = None, on: _Indices | None = None) -> Self:
        """Lets a Channel, or one given by its name and arguments, follow these gates."""
    def add_noiseless(self, gates: str | Iterable[str], qubits: _Indices | None = None) -> Self:
        """Lets these gates run without noise, where a device's model would refuse them."""
    def add_readout(self, matrix: ArrayLike, qubits: _Indices | None = None) -> Self:
        """Records the value v as r with probability matrix[v][r]."""
    def add_relaxation(self, t1: float, t2: float, qubit: _Index | None = None, *, excited: float = 0.0) -> Self:
        """Lets a qubit, or each, relax during delays. Times are in seconds."""
    def apply(self, circuit: Circuit) -> Circuit:
        """A copy of the circuit with the errors inline."""
    @property
    def dt(self) -> float | None: ...
    @property
    def device(self) -> str | None: ...
    @property
    def warnings(self) -> list[str]:
        """What reading it warned of."""
    def to_json(self) -> str: ...
    def to_dict(self) -> dict[str, Any]: ...
    def figures(self) -> list[_GateFigures]:
        """A dict for each gate, with the figures of its errors."""

class Channel:
    """A channel on up to 5 qubits, or a batch of them."""
    @staticmethod
    def identity(num_qubits: _Index = 1) -> Channel: ...
    @staticmethod
    def from_kraus(matrices: ArrayLike) -> Channel: ...
    @staticmethod
    def from_unitary(matrix: ArrayLike) -> Channel: ...
    @staticmethod
    def from_superoperator(matrix: ArrayLike) -> Channel: ...
    @staticmethod
    def from_choi(matrix: ArrayLike) -> Channel: ...
    @staticmethod
    def from_ptm(matrix: ArrayLike) -> Channel: ...
    @staticmethod
    def from_circuit(circuit: Circuit, *, noise: _Noise | None = None, params: _Params | None = None) -> Channel:
        """All that comes before the final measurements."""
    @staticmethod
    def stack(channels: Sequence[Channel]) -> Channel:
        """A batch of these, along a new first axis."""
    def to_kraus(self) -> NDArray[np.complex128]:
        """Orthogonal matrices, the heaviest first."""
    def to_superoperator(self) -> NDArray[np.complex128]:
        """It acts on a density matrix whose columns are stacked."""
    def to_choi(self) -> NDArray[np.complex128]:
        """The input is the higher index."""
    def to_ptm(self) -> NDArray[np.float64]:
        """The Pauli transfer matrix."""
    def compose(self, next: Channel, qubits: _Indices | None = None) -> Channel:
        """This and then `next`, which may act on some of the qubits."""
    def __matmul__(self, other: Channel, /) -> Channel: ...
    def power(self, exponent: _Index) -> Channel: ...
    def __pow__(self, other: _Index, /) -> Channel: ...
    def inverse(self) -> Channel:
        """It is completely positive only if unitary."""
    def tensor(self, low: Channel) -> Channel:
        """`low` takes the lowest qubits."""
    def partial_trace(self, qubits: _Indices, state: ArrayLike | None = None) -> Channel:
        """What is left if these qubits start in `state`, or fully mixed, and are thrown away."""
    def twirled(self) -> Channel:
        """The Pauli channel that twirling makes of it."""
    def apply(self, state: ArrayLike) -> NDArray[np.complex128]:
        """To a density matrix, or a batch."""
    @overload
    def slogdet(self, *, condition: Literal[False] = False) -> tuple[_Reals, _Reals]:
        """The sign and ln |det| of the superoperator: 0 and -inf if rounding swamps them."""
    @overload
    def slogdet(self, *, condition: Literal[True]) -> tuple[_Reals, _Reals, _Reals]:
        """The sign and ln |det| of the superoperator: 0 and -inf if rounding swamps them."""
    def is_cp(self, atol: float = 1e-08) -> _Flags: ...
    def is_tp(self, atol: float = 1e-08) -> _Flags: ...
    def is_cptp(self, atol: float = 1e-08) -> _Flags: ...
    def process_fidelity(self, target: Channel | ArrayLike | None = None) -> _Reals: ...
    def average_fidelity(self, target: Channel | ArrayLike | None = None) -> _Reals: ...
    def unitarity(self) -> _Reals:
        """|det|^(2 / (4^k - 1))."""
    def frobenius_unitarity(self) -> _Reals:
        """The unitarity that purity benchmarking measures."""
    def rules_out_markovian(self) -> _Flags:
        """Whether det < 0."""
    def non_markovianity(self) -> _Reals:
        """The sum of the rises of |det| along the batch's last axis, which is time."""
    def outcome_probabilities(self) -> NDArray[np.float64]:
        """Entry [effect][input], for the states 0, 1, + and +i of each qubit."""
    def cancellation(self) -> tuple[NDArray[np.float64], _Reals]:
        """The weights of the Paulis that undo a Pauli channel, and their overhead."""
    @property
    def num_qubits(self) -> int: ...
    @property
    def shape(self) -> tuple[int, ...]:
        """Of the batch; () for one channel."""
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __getitem__(self, index: _Index, /) -> Channel: ...
    @staticmethod
    def depolarizing(p: ArrayLike, num_qubits: _Index = 1) -> Channel:
        """(1 - p) rho + p I / 2^k, on k qubits"""
    @staticmethod
    def bit_flip(p: ArrayLike) -> Channel:
        """X with probability p"""
    @staticmethod
    def phase_flip(p: ArrayLike) -> Channel:
        """Z with probability p"""
    @staticmethod
    def amplitude_damping(gamma: ArrayLike) -> Channel:
        """State 1 decays to 0 with probability gamma"""
    @staticmethod
    def phase_damping(gamma: ArrayLike) -> Channel:
        """Multiplies coherences by sqrt(1 - gamma)"""
    @staticmethod
    def pauli_channel(px: ArrayLike, py: ArrayLike, pz: ArrayLike) -> Channel:
        """X, Y or Z, with these probabilities"""
    @staticmethod
    def thermal_relaxation(t1: ArrayLike, t2: ArrayLike, time: ArrayLike) -> Channel:
        """State 1 survives with exp(-time / t1), and coherences with exp(-time / t2)"""
    @staticmethod
    def reset_error(p0: ArrayLike, p1: ArrayLike) -> Channel:
        """Resets to state 0 with probability p0, and to state 1 with p1"""
    @staticmethod
    def pauli_error(paulis: Mapping[str, ArrayLike]) -> Channel:
        """Each string of `paulis` with its probability in `params`, and otherwise nothing"""
    @staticmethod
    def coherent_error(matrix: ArrayLike) -> Channel:
        """A unitary, given in `matrix`"""
    @staticmethod
    def kraus(matrices: ArrayLike) -> Channel:
        """Any channel, given in `matrices`"""

def context_test(repeats: ArrayLike, probabilities: ArrayLike | None = None, *, counts: ArrayLike | None = None, shots: ArrayLike | None = None, significance: float = 0.01) -> _ContextTest:
    """Tests whether ln |det| of the outcomes is linear in the number of repeats."""

class Mitigator:
    """Undoes readout errors in counts."""
    def __init__(self, matrices: Iterable[ArrayLike]) -> None:
        """Each matrix, as [true][recorded], takes the next bits, from bit 0 up."""
    @staticmethod
    def from_rates(p1_given_0: _Floats, p0_given_1: _Floats) -> Mitigator:
        """From each bit's chances of being misread."""
    @staticmethod
    def from_noise(noise: _Model, qubits: _Indices) -> Mitigator:
        """For counts whose bit i was read from qubits[i]."""
    @staticmethod
    def from_circuit(circuit: Circuit, noise: _Noise | None = None) -> Mitigator:
        """For the counts of this circuit."""
    @property
    def num_bits(self) -> int: ...
    def slogdet(self) -> tuple[float, float]:
        """The sign and ln |det| of the readout matrix of all the bits."""
    def probabilities(self, counts: Mapping[str, float], outcomes: Sequence[str] | None = None) -> dict[str, float]:
        """Unbiased, and so perhaps negative. Beyond 16 bits, by default at the counted strings."""
    @overload
    def expectation(self, counts: Mapping[str, float], observable: _Observable) -> tuple[float, float]:
        """The value and the standard error of a sum of strings of Z on the bits."""
    @overload
    def expectation(self, counts: Mapping[str, float], observable: Sequence[_Observable]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The value and the standard error of a sum of strings of Z on the bits."""

class Hermitian:
    """A matrix as an observable; qubits[0] is the lowest bit of its indices."""
    def __init__(self, matrix: ArrayLike, qubits: _Indices) -> None: ...
    def paulis(self) -> dict[str, float]:
        """The same as a dict from Pauli strings to weights."""

class Result:
    """The shots of a run, and how it ran."""
    @property
    def counts(self) -> dict[str, int]:
        """How often each bit string occurred; bit 0 is on the right."""
    @property
    def samples(self) -> NDArray[np.uint8]:
        """An array of bits, shots by classical bits; column 0 is bit 0."""
    @property
    def records(self) -> dict[str, NDArray[np.uint8]]:
        """By register name, a view of that register's columns of `samples`."""
    @property
    def shots(self) -> int: ...
    @property
    def num_qubits(self) -> int: ...
    @property
    def device(self) -> _Device: ...
    @property
    def precision(self) -> _Precision: ...
    @property
    def method(self) -> _Method: ...
    @property
    def expectations(self) -> list[float]: ...
    @property
    def standard_errors(self) -> list[float]: ...
    @property
    def seed(self) -> int: ...
    @property
    def shards(self) -> int:
        """Into how many parts MPI ranks cut the state."""
    @property
    def passes(self) -> int: ...
    @property
    def timing_ms(self) -> _Timing: ...
    def _repr_html_(self) -> str: ...

class Picture:
    """An SVG image, which a notebook shows."""
    @property
    def svg(self) -> str: ...
    def save(self, path: _Path) -> None:
        """Writes a .svg file, whole or not at all."""
    def _repr_svg_(self) -> str: ...

def histogram(data: Result | Mapping[Any, float] | ArrayLike, *, title: str = "", max_bars: _Index = 32) -> Picture:
    """A bar chart of a Result, a dict from label to value, or 2^k probabilities."""

def show_progress(how: bool | Callable[[float], object] | None) -> bool | Callable[[float], object] | None:
    """Chooses how long calls show progress, and returns the choice before. None draws a bar in a terminal or a notebook, True anywhere and False nowhere. A function is called with the share that is done."""

class State:
    """A state vector or a density matrix that stays on its device."""
    @property
    def num_qubits(self) -> int: ...
    @property
    def device(self) -> _Device: ...
    @property
    def precision(self) -> _Precision: ...
    @property
    def is_density_matrix(self) -> bool: ...
    @property
    def shards(self) -> int:
        """Into how many parts MPI ranks cut it."""
    @property
    def passes(self) -> int:
        """Those of the latest circuit."""
    @property
    def timing_ms(self) -> _Timing:
        """The times of the latest circuit and the latest readout. It waits for the device."""
    def amplitudes(self, indices: _Indices) -> NDArray[np.complex128]:
        """The amplitudes at these indices, whose least significant bit is qubit 0."""
    def probabilities(self, qubits: _Indices | None = None) -> NDArray[np.float64]:
        """The marginal probabilities of these qubits, or of all; qubits[0] is the lowest bit."""
    @overload
    def expectation(self, observable: _Observable) -> float:
        """The mean of a Pauli string or a weighted sum of them, or of each of several."""
    @overload
    def expectation(self, observable: Sequence[_Observable]) -> NDArray[np.float64]:
        """The mean of a Pauli string or a weighted sum of them, or of each of several."""
    @overload
    def variance(self, observable: _Observable) -> float:
        """The variance of the same."""
    @overload
    def variance(self, observable: Sequence[_Observable]) -> NDArray[np.float64]:
        """The variance of the same."""
    def reduced(self, qubits: _Indices | None = None) -> NDArray[np.complex128]:
        """The density matrix of these qubits, or of all; qubits[0] is the lowest bit."""
    def entropy(self, qubits: _Indices | None = None) -> float:
        """The von Neumann entropy of these qubits, or of all, in bits."""
    def overlap(self, other: _StateLike) -> complex:
        """<self|other>, with a state or an array."""
    def fidelity(self, other: _StateLike) -> float:
        """|<self|other>|^2, or Uhlmann's fidelity where either is a density matrix."""
    def sample(self, shots: _Index = 1024, seed: _Index | None = None) -> Result:
        """Measures all qubits, without changing the state."""
    def apply(self, circuit: Circuit, params: _Params | None = None) -> Self:
        """Applies a circuit's gates in place, and returns this state."""
    def numpy(self) -> NDArray[np.complexfloating[Any, Any]]:
        """A copy of the vector or the matrix in host memory, in natural order."""
    def save(self, path: _Path) -> None:
        """Streams the amplitudes to a .npy file, whole or not at all."""
    def data_ptr(self) -> int:
        """Restores natural order in place, and returns the address in the device's memory."""
    def __dlpack__(self, *, stream: int | None = None, max_version: tuple[int, int] | None = None, dl_device: tuple[Any, int] | None = None, copy: bool | None = None) -> Any:
        """The amplitudes in place and in natural order, for from_dlpack."""
    def __dlpack_device__(self) -> tuple[int, int]: ...

class Gradient:
    """Expectation values and their derivatives: (value, gradient)."""
    @property
    def value(self) -> Any: ...
    @property
    def gradient(self) -> dict[str, Any]:
        """The derivatives by each parameter, by name."""
    @property
    def array(self) -> NDArray[np.float64]:
        """The same as one array, with a last axis for the parameters."""
    @property
    def parameters(self) -> list[str]: ...
    @property
    def value_error(self) -> Any:
        """The standard error, which is 0 unless trajectories estimated the value."""
    @property
    def gradient_error(self) -> dict[str, Any]: ...
    @property
    def rule(self) -> Literal["adjoint", "shift"]: ...
    @property
    def method(self) -> _Method: ...
    @property
    def device(self) -> _Device: ...
    @property
    def seed(self) -> int: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...

class Plan:
    """What a run would do."""
    @property
    def num_qubits(self) -> int: ...
    @property
    def device(self) -> _Device: ...
    @property
    def precision(self) -> _Precision: ...
    @property
    def method(self) -> _Method: ...
    @property
    def gates(self) -> int: ...
    @property
    def blocks(self) -> int: ...
    @property
    def passes(self) -> int: ...
    @property
    def full_passes(self) -> float:
        """Memory traffic, where 1 reads and writes the whole state once."""
    @property
    def shards(self) -> int:
        """With several, bytes and traffic are those of one rank."""
    @property
    def stages(self) -> int: ...
    @property
    def exchanges(self) -> int: ...
    @property
    def bytes_sent(self) -> float: ...
    @property
    def sorting_passes(self) -> float:
        """The part of the memory traffic that only prepares exchanges."""
    @property
    def bytes_needed(self) -> float: ...
    @property
    def bytes_free(self) -> int: ...
    @property
    def fits(self) -> bool: ...
    @property
    def planning_ms(self) -> float: ...
    @property
    def floor_ms(self) -> float | None:
        """On a GPU, the time of that traffic at the rate of a copy."""

class Simulator:
    """Runs circuits. One may serve many threads."""
    def __init__(self, device: str = "auto", precision: str = "double", *, threads: _Index = 0, tensor_cores: bool = True, ranks: str = "auto") -> None: ...
    @property
    def device(self) -> Literal["auto", "cpu", "gpu"]: ...
    @property
    def precision(self) -> _Precision: ...
    @overload
    def run(self, circuit: Circuit, shots: _Index = 1024, seed: _Index | None = None, params: _Values | None = None, noise: _Noise | None = None, *, method: str = "auto", observables: _Observables = (), initial_state: _StateLike | None = None) -> Result:
        """Samples the circuit's measurements, or all qubits if it has none. Rows of `params` give a list."""
    @overload
    def run(self, circuit: Circuit, shots: _Index = 1024, seed: _Index | None = None, params: _Rows | _Array | None = None, noise: _Noise | None = None, *, method: str = "auto", observables: _Observables = (), initial_state: _StateLike | None = None) -> Any:
        """Samples the circuit's measurements, or all qubits if it has none. Rows of `params` give a list."""
    def expectation(self, circuit: Circuit, observable: _Observables, params: _Params | _Rows | None = None, noise: _Noise | None = None, *, method: str = "auto", shots: _Index = 1024, seed: _Index | None = None, standard_error: bool = False, initial_state: _StateLike | None = None) -> Any:
        """The mean of an observable, or of each of several. `shots` counts trajectories."""
    def variance(self, circuit: Circuit, observable: _Observables, params: _Params | _Rows | None = None, noise: _Noise | None = None, *, standard_error: bool = False, **kwargs: Unpack[_ExpectationOptions]) -> Any:
        """The variance of an observable, or of each of several, with expectation's options."""
    def gradient(self, circuit: Circuit, observable: _Observables, params: _Params | _Rows | None = None, noise: _Noise | None = None, *, method: str = "auto", wrt: str | Parameter | Iterable[str | Parameter] | None = None, cotangent: ArrayLike | None = None, shots: _Index = 1024, seed: _Index | None = None, initial_state: _StateLike | None = None) -> Gradient:
        """The mean of an observable, or of each of several, and its derivative by each parameter."""
    def _on_gpu(self, circuit: Circuit, observable: _Observables, table: Any, cotangent: Any, wrt: list[str] | None, *, noise: _Noise | None = None, method: str = "auto", shots: _Index = 1024, seed: _Index | None = None, initial_state: _StateLike | None = None) -> Any: ...
    def state(self, circuit: Circuit, params: _Params | None = None, noise: _Noise | None = None, *, method: str = "auto", initial_state: _StateLike | None = None) -> State:
        """The state, or the density matrix, before the circuit's final measurements."""
    def plan(self, circuit: Circuit, params: _Params | None = None, noise: _Noise | None = None, *, method: str = "auto", shots: _Index = 1024, observables: _Observables = (), initial_state: _StateLike | None = None, ranks: _Index | None = None, card: str | None = None) -> Plan:
        """Plans a run, without allocating or running: here, or for so many MPI `ranks` and for the `card` 'h100'."""

class DeviceInfo:
    """A CPU or a GPU."""
    @property
    def description(self) -> str: ...
    @property
    def free_bytes(self) -> int: ...
    def max_qubits(self, precision: str = "double") -> int:
        """The most qubits whose state fits in free_bytes."""

class SystemInfo:
    """What this build and this machine offer."""
    @property
    def cpu(self) -> DeviceInfo: ...
    @property
    def gpu(self) -> DeviceInfo | None: ...
    @property
    def no_gpu_reason(self) -> str: ...

def info() -> SystemInfo:
    """The devices and their free memory. Starts CUDA, where there is a GPU."""

def rank() -> int:
    """This process's number under mpirun, or else 0."""

def num_ranks() -> int:
    """How many processes mpirun has started, or else 1."""

def _settle_ranks() -> None: ...

def _delay_of_last_words() -> int: ...

def _limits() -> dict[str, int]: ...
