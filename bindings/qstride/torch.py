"""Expectation values as differentiable functions of PyTorch's tensors.

CUDA tensors stay on the card where a circuit is planned once. Any other job reads its parameters on
the host.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import torch

from qstride._core import Circuit, InputError, Parameter, Simulator

__all__ = ["Layer", "expectation"]


def _name(key: str | Parameter) -> str:
    return key.name if isinstance(key, Parameter) else key


def _on_host(tensor: torch.Tensor) -> Any:
    return tensor.to(torch.float64).numpy(force=True)


def _dense(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.double().contiguous()


@dataclass
class _Job:
    simulator: Simulator
    circuit: Circuit
    observable: Any
    options: dict[str, Any]
    defaults: Mapping[str, float | None]  # The circuit's parameters.
    names: list[str]  # Of the columns of a table.
    varying: Sequence[int]  # The columns that need derivatives.

    def __post_init__(self) -> None:
        self.in_order = self.names == list(self.defaults)

    def params(self, table: torch.Tensor) -> Any:
        rows = _on_host(table)
        return rows if self.in_order else dict(zip(self.names, rows.T, strict=True))

    def on_gpu(self, table: torch.Tensor, cotangent: torch.Tensor | None = None) -> Any:
        """The values, or with a cotangent the derivatives. None if the job needs the host."""
        if not table.is_cuda or table.get_device() != 0 or table.numel() == 0:
            return None
        rows = _dense(table)
        if not self.in_order:
            places = {name: place for place, name in enumerate(self.names)}
            rest = [value for name, value in self.defaults.items() if name not in places]
            if len(self.names) + len(rest) != len(self.defaults) or None in rest:
                return None  # The host names the parameter at fault.
            rows = torch.cat([rows, rows.new_tensor(rest).expand(len(rows), -1)], 1)
            rows = _dense(rows[:, [places.setdefault(name, len(places)) for name in self.defaults]])
        weights = None if cotangent is None else _dense(cotangent)
        wrt = None if cotangent is None else self.wrt()
        return self.simulator._on_gpu(
            self.circuit, self.observable, rows, weights, wrt, **self.options
        )

    def wrt(self) -> list[str] | None:
        if self.in_order and len(self.varying) == len(self.names):
            return None
        return [self.names[column] for column in self.varying]


class _Expectation(torch.autograd.Function):  # type: ignore[misc]
    """From a table of rows by parameters."""

    @staticmethod
    def forward(ctx: Any, table: torch.Tensor, job: _Job) -> torch.Tensor:
        ctx.save_for_backward(table)
        ctx.job, ctx.ops = job, len(job.circuit)
        values = job.on_gpu(table)
        if values is None:
            params = job.params(table)
            found = job.simulator.expectation(job.circuit, job.observable, params, **job.options)
            values = torch.from_numpy(found)
        return values.to(table)

    @staticmethod
    def backward(ctx: Any, cotangent: torch.Tensor) -> tuple[torch.Tensor, None]:
        (table,), job = ctx.saved_tensors, ctx.job
        if len(job.circuit) != ctx.ops or job.circuit.parameters != job.defaults:
            raise RuntimeError("the circuit has changed since its expectation value was taken")
        return _Derivatives.apply(table, cotangent, job), None


class _Derivatives(torch.autograd.Function):  # type: ignore[misc]
    """A function too, so that a second derivative is refused and is never silently 0."""

    @staticmethod
    def forward(_ctx: Any, table: torch.Tensor, cotangent: torch.Tensor, job: _Job) -> torch.Tensor:
        slopes = job.on_gpu(table, cotangent)
        if slopes is None:
            found = job.simulator.gradient(
                job.circuit,
                job.observable,
                job.params(table),
                wrt=job.wrt(),
                cotangent=_on_host(cotangent),
                **job.options,
            )
            slopes = torch.from_numpy(found.array)
        if len(job.varying) == len(job.names):
            return slopes.to(table)
        derivatives = table.new_zeros(table.shape)
        derivatives[:, job.varying] = slopes.to(table)
        return derivatives

    @staticmethod
    def backward(_ctx: Any, _cotangent: torch.Tensor) -> None:
        raise RuntimeError("qstride.torch gives first derivatives only")


def _evaluate(values: torch.Tensor, job: _Job) -> torch.Tensor:
    if values.is_complex():
        raise InputError(f"params must be real, but have the type {values.dtype}")
    if values.ndim == 0 or values.shape[-1] != len(job.names):
        raise InputError(
            f"params has the shape {tuple(values.shape)}, but its last axis must have a value for "
            f"each of the circuit's {len(job.names)} parameters"
        )
    if not values.is_floating_point():
        values = values.to(torch.get_default_dtype())
    batch = values.shape[:-1]
    if len(batch) == 1:  # Each reshape is a step of the backward pass.
        return _Expectation.apply(values, job)
    found = _Expectation.apply(values.reshape(math.prod(batch), len(job.names)), job)
    return found.reshape(batch + found.shape[1:])


def expectation(
    circuit: Circuit,
    observable: Any,
    params: torch.Tensor | Mapping[Any, torch.Tensor | float],
    *,
    simulator: Simulator | None = None,
    **options: Any,
) -> torch.Tensor:
    """The mean of an observable, with a last axis if there are several.

    `params` has a last axis in the order of `circuit.parameters`, or is a dict of tensors and
    numbers that broadcast. All other axes are a batch. `options` are noise, method, shots and seed.
    """
    defaults = circuit.parameters
    names = list(defaults)
    varying: Sequence[int] = range(len(names))
    if isinstance(params, Mapping):
        tensors = [value for value in params.values() if isinstance(value, torch.Tensor)]
        if not tensors:
            raise InputError("params holds no tensor; use Simulator.expectation for plain numbers")
        # A plain number takes the precision of the tensors beside it.
        dtype = reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
        dtype = torch.result_type(torch.empty(1, dtype=dtype), 1.0)
        # A tensor on the host follows the others to their card.
        device = next((each for each in tensors if not each.is_cpu), tensors[0]).device
        columns = [torch.as_tensor(value, dtype=dtype, device=device) for value in params.values()]
        names = [_name(key) for key in params]
        if len(set(names)) < len(names):
            twice = Counter(names).most_common(1)[0][0]
            raise InputError(f'the parameter "{twice}" is given twice')
        varying = [place for place, column in enumerate(columns) if column.requires_grad]
        params = torch.stack(torch.broadcast_tensors(*columns), -1)
    job = _Job(simulator or Simulator(), circuit, observable, options, defaults, names, varying)
    return _evaluate(params, job)


class Layer(torch.nn.Module):  # type: ignore[misc]
    """A circuit whose parameters are the features named by `inputs`, and otherwise weights.

    `weight` follows `weight_names`. Each starts at its default in the circuit, or without one at
    a uniform draw from -pi to pi.
    """

    def __init__(
        self,
        circuit: Circuit,
        observable: Any,
        inputs: Iterable[str | Parameter] = (),
        *,
        simulator: Simulator | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.circuit, self.observable = circuit, observable
        self.simulator, self.options = simulator or Simulator(), options
        self.input_names = [_name(key) for key in inputs]
        defaults = dict(circuit.parameters)
        for name in self.input_names:
            if name not in defaults:
                twice = name in circuit.parameters
                fault = "is named twice" if twice else "is no parameter of the circuit"
                raise InputError(f"the input {name!r} {fault}")
            del defaults[name]
        self.weight_names = list(defaults)
        weight = torch.empty(len(defaults)).uniform_(-math.pi, math.pi)
        for place, default in enumerate(defaults.values()):
            if default is not None:
                weight[place] = default
        self.weight = torch.nn.Parameter(weight)
        places = {name: place for place, name in enumerate(self.input_names + self.weight_names)}
        self._names = list(circuit.parameters)
        self._sources = [places[name] for name in self._names]
        self.register_buffer("_order", torch.tensor(self._sources).long(), persistent=False)

    def forward(self, features: torch.Tensor | None = None) -> torch.Tensor:
        """`features` has a last axis for the inputs; its other axes are a batch."""
        count = len(self.input_names)
        if features is None:
            features = self.weight.new_empty(0)
        if features.ndim == 0 or features.shape[-1] != count:
            raise InputError(
                f"the features have the shape {tuple(features.shape)}, but their last axis must "
                f"have a value for each of the layer's {count} inputs"
            )
        values = torch.cat([features, self.weight.expand(*features.shape[:-1], -1)], -1)
        needed = (features.requires_grad, self.weight.requires_grad)
        varying = [place for place, source in enumerate(self._sources) if needed[source >= count]]
        task = (self.simulator, self.circuit, self.observable, self.options)
        job = _Job(*task, self.circuit.parameters, self._names, varying)
        return _evaluate(values.index_select(-1, self._order.to(values.device)), job)

    def extra_repr(self) -> str:
        return f"{self.circuit!r}, inputs={len(self.input_names)}, weights={len(self.weight_names)}"
