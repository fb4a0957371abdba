"""Qiskit Aer, by its own clock, which leaves out Python's conversions. Fusion size 0 is none."""

from collections.abc import Iterator
from contextlib import contextmanager

from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from bench.dense import with_controls
from bench.rivals import Job, Runner, Trial


@contextmanager
def runner(job: Job) -> Iterator[Runner]:
    simulator = AerSimulator(
        method="statevector", precision=job.precision, max_parallel_threads=job.threads
    )
    native = set(simulator.configuration().basis_gates) - {"unitary"}
    circuit = QuantumCircuit(job.circuit.num_qubits)
    for op, action in zip(job.circuit.to_dict()["ops"], job.circuit.actions(), strict=True):
        if op["gate"] in native:
            getattr(circuit, op["gate"])(*op.get("params", []), *op["qubits"])
        else:
            circuit.unitary(*with_controls(action))
    circuit.save_amplitudes(list(job.indices))

    def run(fusion: int) -> Trial:
        result = simulator.run(
            circuit, shots=1, fusion_enable=fusion > 0, fusion_max_qubit=max(fusion, 1)
        ).result()
        return Trial(1e3 * result.results[0].time_taken, result.data()["amplitudes"])

    yield run
