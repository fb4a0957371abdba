// Tosses a coin up to three times, and records the toss that first showed 1.
OPENQASM 3;
qubit coin;
qubit[2] mark;
bit[2] which;
array[uint[2], 3] codes = {1, 0b10, 0x3};
def toss(qubit q) -> bit {
  reset q;
  h q;
  return measure q;
}
def first_one(qubit q, readonly array[uint[2], #dim = 1] names) -> uint[2] {
  for uint i in [0:sizeof(names) - 1] {
    if (!toss(q)) continue;
    return names[i];
  }
  return 0;
}
uint[2] found = first_one(coin, codes);
switch (found) {
  case 1, 3 { x mark[0]; }
  default { }
}
angle[4] turn = 0;
while (found >= 2) {
  turn += angle[4](pi);
  found -= 2;
}
rx(turn) mark[1];
measure mark -> which;
