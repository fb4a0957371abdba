// Adds 1 and 3 with gates that the file defines, in OpenQASM 2.
OPENQASM 2.0;
include "qelib1.inc";
gate half a, b, carry { ccx a, b, carry; CX a, b; }
gate flip(turns) q { U(pi * turns^2, 0, pi) q; }
opaque unused(t) a, b;
qreg a[2];
qreg b[2];
qreg carry[2];
creg sum[3];
creg overflow[1];
flip(-1) a[0];
x b;
half a, b, carry;
half carry[0], b[1], carry[1];
barrier a, b;
measure b[0] -> sum[0];
measure b[1] -> sum[1];
measure carry[1] -> sum[2];
if (sum == 4) x a[1];
measure a[1] -> overflow[0];
