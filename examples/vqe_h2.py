"""Finds the ground energy of the hydrogen molecule with a variational eigensolver."""

import qstride as qs

# In hartree: the STO-3G basis at a bond length of 0.7414 angstrom, after the Jordan-Wigner map.
HAMILTONIAN = {
    "": -0.09886397,
    "Z0": 0.17119775,
    "Z1": 0.17119775,
    "Z2": -0.22278593,
    "Z3": -0.22278593,
    "Z0 Z1": 0.16862219,
    "Z0 Z2": 0.12054482,
    "Z0 Z3": 0.16586702,
    "Z1 Z2": 0.16586702,
    "Z1 Z3": 0.12054482,
    "Z2 Z3": 0.17434844,
    "X0 X1 Y2 Y3": -0.04532220,
    "X0 Y1 Y2 X3": 0.04532220,
    "Y0 X1 X2 Y3": 0.04532220,
    "Y0 Y1 X2 X3": -0.04532220,
}

# The Hartree-Fock state, and a rotation that lifts both electrons into the other orbital.
circuit = qs.Circuit(4).x(0).x(1).pauli_rot(qs.Parameter("theta"), "YXXX", [0, 1, 2, 3])
sim = qs.Simulator()

params = {"theta": 0.0}
print(f"Hartree-Fock energy: {sim.expectation(circuit, HAMILTONIAN, params):.6f}")
for _ in range(30):
    energy, gradient = sim.gradient(circuit, HAMILTONIAN, params)
    params["theta"] -= 0.8 * gradient["theta"]

print(f"ground energy: {energy:.6f}")
print(f"variance, which is 0 in an eigenstate: {sim.variance(circuit, HAMILTONIAN, params):.6f}")
print(f"entropy of a spin orbital: {sim.state(circuit, params).entropy([0]):.6f}")
