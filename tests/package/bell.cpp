#include <qstride/qstride.h>

#include <iostream>

int main() {
  qstride::Circuit circuit(2);
  circuit.append("h", {0}).append("cx", {0, 1});
  const qstride::Result result = qstride::Simulator().run(circuit);
  for (const auto& [bits, count] : result.samples.counts()) {
    std::cout << bits << ": " << count << '\n';
  }
}
