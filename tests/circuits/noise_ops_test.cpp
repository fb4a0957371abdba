// Channels, readout errors, delays and labels, as a circuit holds them and as files give them.
#include "circuits/formats/json.h"
#include "circuits/formats/qasm_writer.h"
#include "circuits/load.h"
#include "circuits/outline.h"
#include "tests/support/refusal.h"

namespace qstride::test {
namespace {

using testing::ElementsAre;

std::vector<std::string> delays_of(const Circuit& circuit) {
  std::vector<std::string> texts;
  for (const Op& op : circuit.ops()) {
    const DelayOp& delay = std::get<DelayOp>(op);
    texts.push_back(!delay.duration ? "?"
                                    : std::to_string(std::lround(*delay.duration)) +
                                          std::string(kTimeUnits[static_cast<int>(delay.unit)]));
  }
  return texts;
}

TEST(NoiseOps, EqualChannelsShareTheirData) {
  Circuit circuit(3);
  for (const double p : {0.1, 0.2, 0.1}) circuit.channel({"bit_flip", {p > 0.15 ? 0 : 1}, {p}});
  const auto data = [&](int i) { return std::get<ChannelOp>(circuit.ops()[i]).channel; };
  EXPECT_EQ(data(0), data(2));
  EXPECT_NE(data(0), data(1));
}

TEST(NoiseOps, OpenQasmKeepsItsDelays) {
  const Circuit circuit = parse(R"(qubit[2] q; const duration d = 2us; stretch s;
      delay[160dt] q[0]; delay[d / 4] q; delay(8) q[1]; nop q; delay[s] q; delay[unknown] q;
      delay[-1ns] q; delay[1ms];)",
                                "f.qasm");
  EXPECT_THAT(delays_of(circuit), ElementsAre("160dt", "500ns", "8dt", "?", "?", "?", "1000000ns"));
  EXPECT_TRUE(Outline(circuit).is_static());
  EXPECT_EQ(delays_of(parse(to_qasm(circuit), "g.qasm")), delays_of(circuit));
  EXPECT_EQ(delays_of(parse(to_json(circuit), "g.json")), delays_of(circuit));
}

TEST(NoiseOps, QiskitsNumberedDelaysAreDelays) {
  const Circuit circuit = parse(R"(OPENQASM 2.0; opaque delay(param0) q0; qreg q[1];
      opaque delay_1405(param0) q0; delay(16.0) q[0]; delay_1405(32.0) q[0]; delay(1e-6) q;)",
                                "f.qasm");
  EXPECT_THAT(delays_of(circuit), ElementsAre("16dt", "32dt", "?"));
}

TEST(NoiseOps, CirqsWaitIsADelay) {
  const Circuit circuit = parse(R"({"cirq_type": "Circuit", "moments": [{"cirq_type": "Moment",
      "operations": [{"cirq_type": "GateOperation", "qubits": [{"cirq_type": "LineQubit", "x": 0}],
      "gate": {"cirq_type": "WaitGate", "duration": {"cirq_type": "Duration", "picos": 5000}}}]}]})",
                                "f.json");
  EXPECT_THAT(delays_of(circuit), ElementsAre("5000ps"));
  EXPECT_THAT(delays_of(parse(to_qasm(circuit), "g.qasm")), ElementsAre("5ns"));
}

TEST(NoiseOps, CallsOfADefinedGateAreLabelled) {
  const Circuit circuit = parse(R"(qubit[2] q; bit c; gate none a {} gate one a { x a; }
      gate two a, b { one b; cx a, b; } c = measure q[0];
      if (c) two q[1], q[0]; if (c) one q[1]; if (c) { none q[0]; h q[0]; } inv @ two q[0], q[1];)",
                                "f.qasm");
  const auto listed = [](const Circuit& of) {
    std::vector<std::string> texts;
    for (const Labels::Label& label : of.labels().all()) {
      std::string text = of.labels().names()[label.name];
      for (const int qubit : of.labels().qubits(texts.size())) text += std::to_string(qubit);
      texts.push_back(text + ' ' + std::to_string(label.first) + '-' + std::to_string(label.end));
    }
    return texts;
  };
  EXPECT_THAT(listed(circuit), ElementsAre("one0 2-3", "two10 2-4", "one1 6-7", "none0 9-9"));
  EXPECT_EQ(listed(parse(to_json(circuit), "g.json")), listed(circuit));
}

TEST(NoiseOps, JsonIsWrittenAsItIsRead) {
  const std::string text = R"({
  "version": 1,
  "num_qubits": 2,
  "num_clbits": 1,
  "ops": [
    {"gate": "x", "qubits": [0], "controls": [1], "label": "mine"},
    {"gate": "pauli_error", "qubits": [0, 1], "paulis": ["XZ"], "params": [0.1]},
    {"gate": "coherent_error", "qubits": [0], "matrix": [[[0, 0], [1, 0]], [[1, 0], [0, 0]]]},
    {"gate": "reset_error", "qubits": [1], "params": [0.1, 0]},
    {"gate": "delay", "qubits": [1], "duration": 2.5, "unit": "us"},
    {"gate": "readout_error", "clbits": [0], "matrix": [[1, 0], [0.25, 0.75]]}
  ]
}
)";
  EXPECT_EQ(to_json(parse(text, "f.json")), text);
}

TEST(NoiseOps, AReadoutErrorIsFinalUnlessItsBitIsRead) {
  const auto error = std::make_shared<const ReadoutError>(std::vector{1.0, 0.0, 0.2, 0.8});
  Circuit circuit(2);
  circuit.measure({0}, {0}).readout_error({error, {0}});
  circuit.measure({1}, {0}).readout_error({error, {0}});
  EXPECT_TRUE(Outline(circuit).is_static());
  EXPECT_THAT(Outline(circuit).final_readout_errors(), ElementsAre(3));
  circuit.begin_if(Expression::bits({0})).end_block();
  EXPECT_FALSE(Outline(circuit).is_final(3, 0));
}

}  // namespace
}  // namespace qstride::test
