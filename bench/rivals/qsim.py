"""Google's qsim. The clock covers one call into its C++ core, which returns a few amplitudes."""

from collections.abc import Iterator
from contextlib import contextmanager

import cirq
import qsimcirq

from bench.dense import with_controls
from bench.rivals import Job, Runner, Trial
from bench.timing import timed


@contextmanager
def runner(job: Job) -> Iterator[Runner]:
    width = job.circuit.num_qubits
    wires = cirq.LineQubit.range(width)
    # qsim fuses no gate that is marked as controlled, so controls go into the matrix. Cirq takes
    # the most significant qubit first.
    gates = [
        cirq.MatrixGate(matrix).on(*(wires[q] for q in reversed(qubits)))
        for matrix, qubits in map(with_controls, job.circuit.actions())
    ]
    circuit = qsimcirq.QSimCircuit(cirq.Circuit(cirq.I.on_each(wires), gates))
    translated, _ = circuit.translate_cirq_to_qsim(wires[::-1])
    bit_strings = "\n".join(f"{index:0{width}b}"[::-1] for index in job.indices)

    def run(fusion: int) -> Trial:
        settings = qsimcirq.QSimOptions(
            max_fused_gate_size=fusion, cpu_threads=job.threads, denormals_are_zeros=True
        )
        request = {**settings.as_dict(), "c": translated, "i": bit_strings, "s": 0}
        return Trial(*timed(qsimcirq.qsim.qsim_simulate, request))

    yield run
