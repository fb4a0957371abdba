"""Times the expectation values of Pauli sums on the state of `hea`, and checks them.

Each file is a sum as for `qstride run --observable`. The reference is the CPU in double or, with
--stored, a rival's earlier run: a JSON object with "expect_NAME_value" and a key that starts with
"expect_NAME_" and ends in "_ms", where NAME is the file's stem. Exits with 1 if an answer is wrong.
"""

import itertools
import json
import sys
from pathlib import Path
from typing import Any

import qstride as qs
from bench.options import job_parser
from bench.table import print_table
from bench.timing import median_wall_ms

TOLERANCE = 1e-7  # Of the sum of the weights' moduli.


def main() -> None:
    parser = job_parser(__doc__, [28])
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--stored", type=Path, help="a rival's values and times")
    args = parser.parse_args()
    stored = json.loads(args.stored.read_text()) if args.stored else {}

    rows: list[dict[str, Any]] = []
    for qubits, precision in itertools.product(args.qubits, args.precision):
        circuit = qs.family("hea", qubits, args.seed)
        state = qs.Simulator(args.device, precision, threads=args.threads).state(circuit)
        for file in args.files:
            terms, prefix = json.loads(file.read_text()), f"expect_{file.stem}_"
            expected = stored.get(prefix + "value") or qs.Simulator("cpu").expectation(
                circuit, terms
            )
            error = abs(state.expectation(terms) - expected) / sum(map(abs, terms.values()))
            ms = median_wall_ms(args.repeats, state.expectation, terms)
            suffix = f"_{qubits}q_{precision}_ms"
            rivals = (v for k, v in stored.items() if k.startswith(prefix) and k.endswith(suffix))
            rival = next(rivals, None)
            rows.append(
                {"sum": file.stem, "terms": len(terms), "qubits": qubits, "precision": precision}
                | {"ms": ms, "rival ms": rival, "ratio": rival and rival / ms, "error": error}
            )
    print_table(rows)
    sys.exit(not all(row["error"] <= TOLERANCE for row in rows))


if __name__ == "__main__":
    main()
