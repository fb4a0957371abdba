#include "simulator/variational/parameter_rows.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "gates/spelling.h"
#include "kernels/cpu/team.h"

namespace qstride {

ParameterRows::ParameterRows(const Ansatz& ansatz, const std::vector<Named>& given)
    : ansatz_(&ansatz),
      columns_(ansatz.parameters().size()),
      numbers_(std::make_shared<double[]>(columns_.size())) {
  std::vector<bool> known(columns_.size());
  const auto repeat = [&](std::size_t index, double number) {
    numbers_.get()[index] = number;
    columns_[index] = {numbers_.get() + index, 1, 0};
  };
  const std::string* first_series = nullptr;
  for (const auto& [name, values] : given) {
    const std::size_t index = ansatz.index_of(name);
    if (known[index]) throw InputError("the parameter " + quote(name) + " is given twice");
    known[index] = true;
    if (const double* number = std::get_if<double>(&values)) {
      repeat(index, *number);
      continue;
    }
    columns_[index] = std::get<Series>(values);
    if (first_series == nullptr) {
      first_series = &name;
      size_ = columns_[index].size;
    } else if (columns_[index].size != size_) {
      throw InputError("the parameter " + quote(name) + " has " +
                       count_of(columns_[index].size, "value") + ", but " + quote(*first_series) +
                       " has " + std::to_string(size_) +
                       "; give each as many, or one number for all rows");
    }
  }
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    if (known[index]) continue;
    const std::string& name = ansatz.parameters()[index];
    const std::optional<double>& default_value = ansatz.circuit().parameters().at(name);
    if (!default_value)
      throw InputError("the parameter " + quote(name) + " has no value; give one");
    repeat(index, *default_value);
  }
}

ParameterRows::ParameterRows(const Ansatz& ansatz, const double* table, std::size_t rows,
                             std::size_t columns)
    : ansatz_(&ansatz), size_(rows) {
  const std::vector<std::string>& names = ansatz.parameters();
  if (columns != names.size()) {
    throw InputError("a row has " + count_of(columns, "value") + ", but the circuit has " +
                     count_of(names.size(), "parameter") +
                     (columns < names.size() ? ", so " + quote(names[columns]) + " has none" : ""));
  }
  for (std::size_t index = 0; index < columns; ++index) {
    columns_.emplace_back(table + (rows > 0 ? index : 0), rows, columns);
  }
}

template <class Use>
auto ParameterRows::with_values(std::size_t row, const Use& use) const {
  Parameters values;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    values.emplace(ansatz_->parameters()[index], at(row, index));
  }
  try {
    return use(values);
  } catch (const InputError& error) {
    if (size_ == 1) throw;
    throw InputError("row " + std::to_string(row) + ": " + error.what());
  }
}

void ParameterRows::check(int threads) const {
  const Circuit& circuit = ansatz_->circuit();
  std::atomic<bool> doubtful = std::ranges::any_of(
      ansatz_->parameters(), [&](const std::string& name) { return circuit.parameter_type(name); });
  kernels::cpu::Team(threads).split(size_, columns_.size() + 1, [&](auto first, auto last) {
    // A few rows at a time suit a table and separate series alike.
    constexpr std::size_t kAtOnce = 16;
    bool finite = true;
    for (std::size_t start = first; start < last; start += kAtOnce) {
      const std::size_t stop = std::min<std::size_t>(start + kAtOnce, last);
      for (const Series& column : columns_) {
        for (std::size_t row = start; row < stop; ++row) finite &= std::isfinite(column[row]);
      }
    }
    if (!finite) doubtful = true;
  });
  for (std::size_t row = 0; doubtful && row < size_; ++row) {
    with_values(row, [&](const Parameters& values) { circuit.parameter_values(values); });
  }
}

Circuit ParameterRows::bound(std::size_t row) const {
  return with_values(row, [&](const Parameters& all) { return ansatz_->circuit().bound(all); });
}

}  // namespace qstride
