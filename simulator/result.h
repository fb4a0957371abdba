// What a run returns.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "circuits/circuit.h"
#include "simulator/options.h"

namespace qstride {

// Wall times in milliseconds. `allocate` includes starting CUDA. `simulate` runs from the parsed
// circuit to the finished state: planning, every pass, and the wait for the device.
struct Timing {
  double allocate = 0;
  double simulate = 0;
  double readout = 0;
};

// The classical bits of each shot, in the order in which the shots were drawn.
class Samples {
 public:
  Samples() = default;

  // A shot has `words` words, lowest first. Its classical bit c is their bit sources[c], or 0 if
  // sources[c] is negative.
  Samples(std::shared_ptr<const std::uint64_t[]> data, std::size_t shots, std::size_t words,
          std::vector<int> sources)
      : data_(std::move(data)), shots_(shots), words_(words), sources_(std::move(sources)) {}

  std::size_t shots() const { return shots_; }
  std::size_t width() const { return sources_.size(); }

  bool bit(std::size_t shot, std::size_t clbit) const {
    return bit_of(&data_[static_cast<std::ptrdiff_t>(shot * words_)], sources_[clbit]);
  }

  // So many shots from `first` on, which share their memory with these.
  Samples part(std::size_t first, std::size_t shots) const {
    return {{data_, data_.get() + first * words_}, shots, words_, sources_};
  }

  // Fills shots() rows of width() bytes, each 0 or 1; column c is classical bit c. With
  // threads == 0 it takes all.
  void unpack(std::span<std::uint8_t> out, int threads = 1) const;

  // The same with the characters of bit strings, which have bit 0 on the right.
  void spell(std::span<char> out) const;

  // Fills `out` with the shots from `first` on. Each takes (width() + 63) / 64 words, in which
  // classical bit c is bit c % 64 of word c / 64.
  void pack(std::size_t first, std::span<std::uint64_t> out) const;

  // Each bit string that occurred (bit 0 on the right) and how often, in ascending order.
  std::vector<std::pair<std::string, std::uint64_t>> counts() const;

 private:
  friend class Tally;

  static bool bit_of(const std::uint64_t* shot, int source) {
    return source >= 0 && (shot[source / 64] >> source % 64 & 1) != 0;
  }

  std::shared_ptr<const std::uint64_t[]> data_;
  std::size_t shots_ = 0;
  std::size_t words_ = 1;
  std::vector<int> sources_;
};

struct Result {
  int num_qubits = 0;
  Device device = Device::kCpu;  // The one that ran.
  Precision precision = Precision::kDouble;
  Method method = Method::kStatevector;  // The one that ran.
  std::uint64_t seed = 0;
  Samples samples;
  std::vector<Register> registers;  // The circuit's names for runs of the samples' bits.
  std::vector<std::complex<double>> amplitudes;  // Those of RunOptions::amplitudes, in order.
  // Of RunOptions::observables, in order. An exact value has the standard error 0.
  std::vector<double> expectations;
  std::vector<double> standard_errors;
  std::vector<double> variances;  // The same, with RunOptions::variances.
  std::vector<double> variance_errors;
  std::size_t passes = 0;
  int shards = 1;  // The parts that ranks held of a state.
  Timing timing_ms;
  std::vector<std::string> warnings;  // Where the noise model and the circuit do not meet.
};

}  // namespace qstride
