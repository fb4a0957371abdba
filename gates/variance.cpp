#include "gates/variance.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "gates/errors.h"

namespace qstride {
namespace {

// A Pauli string as a code for each qubit that the sum names: its place among these letters. The
// code of a product is the XOR of the codes.
using PauliCodes = std::string;
constexpr std::string_view kCodeLetters = "IXYZ";

// Equal strings are joined, and stay in the order in which they first came.
class PauliSum {
 public:
  void add(const PauliCodes& codes, double weight) {
    const auto [place, is_new] = places_.try_emplace(codes, terms_.size());
    if (is_new) terms_.emplace_back(&place->first, 0);
    terms_[place->second].second += weight;
  }

  std::size_t size() const { return terms_.size(); }

  double norm() const {
    double norm = 0;
    for (const auto& [codes, weight] : terms_) norm = std::hypot(norm, weight);
    return norm;
  }

  // Two strings that anticommute cancel in the square.
  PauliSum squared(double factor) const {
    PauliSum square;
    PauliCodes product;
    for (std::size_t i = 0; i < size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const PauliCodes& other = *terms_[j].first;
        product = *terms_[i].first;
        int quarter_turns = 0;
        for (std::size_t k = 0; k < product.size(); ++k) {
          if (product[k] != 0 && other[k] != 0 && product[k] != other[k]) {
            quarter_turns += product[k] % 3 + 1 == other[k] ? 1 : 3;  // XY = iZ, and so on round.
          }
          product[k] = static_cast<char>(product[k] ^ other[k]);
        }
        if (quarter_turns % 2 != 0) continue;
        square.add(product, (i == j ? 1 : 2) * (1 - quarter_turns % 4) *
                                (factor * terms_[i].second) * (factor * terms_[j].second));
      }
    }
    return square;
  }

  Observable observable(const std::map<int, std::size_t>& places, double factor = 1) const {
    Observable sum;
    for (const auto& [codes, weight] : terms_) {
      PauliTerm term{.factors = {}, .weight = factor * weight};
      for (const auto& [qubit, place] : places) {
        if ((*codes)[place] != 0) term.factors.push_back({qubit, kCodeLetters[(*codes)[place]]});
      }
      if (weight != 0) sum.add(std::move(term));
    }
    return sum;
  }

 private:
  std::unordered_map<PauliCodes, std::size_t> places_;
  std::vector<std::pair<const PauliCodes*, double>> terms_;
};

}  // namespace

// H loses its constant, which changes no variance and would cost digits, and is scaled to weights
// of norm 1. Its moments are H, H^2 and, for their covariance, H^2 + H. The last one is the norm of
// the state, which rounding lets drift.
Variances::Variances(std::span<const Observable> observables, bool with_errors)
    : with_errors_(with_errors) {
  Observable norm("");
  for (const Observable& observable : observables) {
    std::map<int, std::size_t> places;
    for (const PauliTerm& term : observable.terms()) {
      for (const PauliFactor& factor : term.factors)
        places.try_emplace(factor.qubit, places.size());
    }
    PauliSum sum;
    const PauliCodes identity(places.size(), 0);
    for (const PauliTerm& term : observable.terms()) {
      PauliCodes codes = identity;
      for (const auto& [qubit, letter] : term.factors) {
        codes[places[qubit]] = static_cast<char>(kCodeLetters.find(letter));
      }
      if (codes != identity) sum.add(codes, term.weight);
    }
    if (sum.size() > kMaxVarianceTerms) {
      throw InputError("a variance squares its observable, which may have " +
                       std::to_string(kMaxVarianceTerms) + " Pauli terms, but this one has " +
                       std::to_string(sum.size()));
    }
    scales_.push_back(sum.norm());
    const double factor = scales_.back() > 0 ? 1 / scales_.back() : 0;
    moments_.push_back(sum.observable(places, factor));
    moments_.push_back(sum.squared(factor).observable(places));
    if (with_errors) {
      Observable both = moments_.back();
      both.add(moments_.end()[-2], 1);
      moments_.push_back(std::move(both));
    }
    // So that a qubit out of range is refused even where its terms are gone.
    moments_.end()[with_errors ? -3 : -2].add(observable, 0);
  }
  moments_.push_back(std::move(norm));
}

// The square of an estimated mean is too large by its own variance, on average. The error is that
// of H^2 - 2 <H> H, with the second order in the error of <H>, which alone is left where <H> is 0.
Variances::Estimates Variances::from(std::span<const double> means,
                                     std::span<const double> errors) const {
  const auto spread = [&](std::size_t i) { return errors.empty() ? 0 : errors[i] * errors[i]; };
  Estimates estimates;
  for (std::size_t i = 0; const double scale : scales_) {
    const double mean = means[i] / means.back();
    const double value = means[i + 1] / means.back() - mean * mean + spread(i);
    double squared_error = 0;
    if (with_errors_) {
      const double covariance = (spread(i + 2) - spread(i + 1) - spread(i)) / 2;
      squared_error =
          spread(i + 1) - 4 * mean * covariance + (4 * mean * mean + 2 * spread(i)) * spread(i);
    }
    estimates.values.push_back(scale * scale * std::max(value, 0.0));
    estimates.errors.push_back(scale * scale * std::sqrt(std::max(squared_error, 0.0)));
    i += with_errors_ ? 3 : 2;
  }
  return estimates;
}

}  // namespace qstride
