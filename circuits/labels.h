// The names under which runs of a circuit's ops were written, such as the calls of a gate that an
// OpenQASM file defines. They lie beside the ops: only the rules of a noise model read them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace qstride {

class Labels {
 public:
  // It names the ops from `first` to before `end`, which may be none.
  struct Label {
    std::uint32_t first;
    std::uint32_t end;
    std::uint32_t name;        // Its place in names().
    std::uint32_t qubits_end;  // Its qubits follow those of the label before.
  };

  // By rising end, and an inner one before the one around it.
  const std::vector<Label>& all() const { return labels_; }
  const std::vector<std::string>& names() const { return names_; }

  std::span<const int> qubits(std::size_t label) const {
    const std::size_t start = label == 0 ? 0 : labels_[label - 1].qubits_end;
    return std::span(qubits_).subspan(start, labels_[label].qubits_end - start);
  }

 private:
  friend class Circuit;

  std::vector<Label> labels_;
  std::vector<int> qubits_;
  std::vector<std::string> names_;
  std::map<std::string, std::uint32_t, std::less<>> name_indices_;
};

}  // namespace qstride
