/* Undoes each step in another spelling, so it ends where it starts. */
OPENQASM 3.0;
include "stdgates.inc";
input float[64] θ;
const int n = 4;
qubit[n] q;
bit[n] c;
gate mix(t) a, b { h a; crz(t / 2) a, b; gphase(0.25); iswap a, b; }
gate tilt a { for int i in [1:3] { ry(0.1 * i) a; } }
let ends = q[0] ++ q[-1];
h ends;
negctrl @ ctrl @ mix(θ) q[0], q[3], q[1], q[2];
x q[0];
inv @ ctrl(2) @ mix(θ) q[0], q[3], q[1], q[2];
x q[0];
@note any text
box [200ns] {
  pow(2) @ pow(1/2) @ tilt q[1:2];
  delay[durationof({ x q[0]; }) + 2.5us] q;
  ry(-0.6) q[{1, 2}];
}
#pragma ignored
h q[0:3:3];
c = measure q;
