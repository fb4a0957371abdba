#include "gates/pauli.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "gates/errors.h"
#include "gates/spelling.h"

namespace qstride {
namespace {

[[noreturn]] void refuse_pauli(std::string_view pauli, const std::string& reason) {
  throw InputError("Pauli string " + quote(pauli) + ": " + reason);
}

PauliFactor parse_factor(std::string_view pauli, std::string_view word) {
  PauliFactor factor{.letter =
                         static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])))};
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data() + 1, end, factor.qubit);
  if (std::string_view("IXYZ").find(factor.letter) == std::string_view::npos ||
      error != std::errc{} || stop != end || word[1] == '-') {
    refuse_pauli(pauli, quote(word) +
                            " is not one of I, X, Y and Z followed by a qubit's number; write it "
                            "like \"X0 Z3\"");
  }
  return factor;
}

}  // namespace

std::string PauliTerm::text() const {
  std::string pauli;
  for (const auto& [qubit, letter] : factors) {
    if (!pauli.empty()) pauli += ' ';
    pauli += letter + std::to_string(qubit);
  }
  return pauli;
}

Observable& Observable::add(std::string_view pauli, double weight) {
  constexpr std::string_view kSpace = " \t\r\n";
  PauliTerm term{.factors = {}, .weight = weight};
  for (std::size_t first = pauli.find_first_not_of(kSpace); first != std::string_view::npos;) {
    const std::size_t last = pauli.find_first_of(kSpace, first);
    term.factors.push_back(parse_factor(pauli, pauli.substr(first, last - first)));
    first = pauli.find_first_not_of(kSpace, last);
  }
  std::ranges::sort(term.factors, {}, &PauliFactor::qubit);
  if (const auto twice = std::ranges::adjacent_find(term.factors, {}, &PauliFactor::qubit);
      twice != term.factors.end()) {
    refuse_pauli(pauli, "qubit " + std::to_string(twice->qubit) + " is named twice");
  }
  return add(std::move(term));
}

Observable& Observable::add(const Observable& other, double weight) {
  // A copy, since `other` may be this.
  for (PauliTerm& term : std::vector(other.terms_)) {
    term.weight *= weight;
    add(std::move(term));
  }
  last_matrix_qubit_ = std::max(last_matrix_qubit_, other.last_matrix_qubit_);
  return *this;
}

Observable& Observable::add(PauliTerm term) {
  if (!std::isfinite(term.weight)) {
    refuse_pauli(term.text(),
                 "its weight is " + std::to_string(term.weight) + "; use a finite number");
  }
  terms_.push_back(std::move(term));
  return *this;
}

void Observable::check_width(int num_qubits) const {
  if (last_matrix_qubit_ >= num_qubits) {
    throw InputError("an observable's matrix is on qubit " + std::to_string(last_matrix_qubit_) +
                     ", which is out of range: there are qubits 0 to " +
                     std::to_string(num_qubits - 1));
  }
  for (const PauliTerm& term : terms_) {
    if (term.factors.empty() || term.factors.back().qubit < num_qubits) continue;
    refuse_pauli(term.text(), "qubit " + std::to_string(term.factors.back().qubit) +
                                  " is out of range: there are qubits 0 to " +
                                  std::to_string(num_qubits - 1));
  }
}

}  // namespace qstride
