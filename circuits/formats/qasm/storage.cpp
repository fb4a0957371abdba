#include "circuits/formats/qasm/storage.h"

#include <string>

#include "gates/spelling.h"

namespace qstride::qasm {
namespace {

using enum Operator;
using Kind = Type::Kind;

// Visits each longest run, of up to 64 bits, that are all classical bits or neighbours in one cell.
template <class Visit>
void for_each_run(const Place& place, int first, int count, const Visit& visit) {
  for (const int end = first + count; first < end;) {
    Cell* cell = place.bit(first).cell;
    std::vector<int> run{place.bit(first).index};
    for (int i = first + 1; i < end && run.size() < kWordBits; ++i) {
      const Bit bit = place.bit(i);
      if (bit.cell != cell || (cell != nullptr && bit.index != run.back() + 1)) break;
      run.push_back(bit.index);
    }
    const auto length = static_cast<int>(run.size());
    visit(cell, first, length, std::move(run));
    first += length;
  }
}

Expression shifted(const Expression& bits, int distance) {
  return distance == 0 ? bits : Expression::apply(kShiftLeft, bits, Value(distance));
}

}  // namespace

bool reads_storage(const Expression& expression) {
  bool reads = false;
  expression.for_each_leaf([&](const Expression::Node& leaf) {
    reads |= leaf.kind != Expression::Node::Kind::kParameter;
  });
  return reads;
}

Place Storage::add_register(std::string_view name, int width) {
  const int first = circuit_.num_clbits();
  if (width > 0) circuit_.add_register({std::string(name), first, width});
  Place place{{Kind::kBit, width}};
  for (int i = 0; i < width; ++i) place.bits.push_back({nullptr, first + i});
  return place;
}

Place Storage::add(Type type, std::string_view name, const std::optional<Expression>& known) {
  const auto add_cell = [&](Type each) {
    ++num_cells_;
    return &cells_.emplace_back(Cell{each, name, region_, false, known});
  };
  if (type.width <= kWordBits) return {type, add_cell(type)};
  Place place{type};
  for (int i = 0; i < type.width; ++i) {
    const bool starts_word = i % kWordBits == 0;
    place.bits.push_back(
        {starts_word ? add_cell({Kind::kBit}) : place.bits.back().cell, i % kWordBits});
  }
  return place;
}

Place Storage::add_variable(Type type, std::string_view global_name) {
  return add(type, global_name, type.kind == Kind::kFloat ? Value(0.0) : Value(0));
}

Place Storage::add_unset(Type type) { return add(type, {}, std::nullopt); }

Place Storage::add_constant(const Operand& value) {
  const std::size_t first = num_cells_;
  Place place = add_unset(value.type);
  for (std::size_t i = first; i < num_cells_; ++i) {
    cells_[i].known = value.word(i - first);
    cells_[i].read_only = true;
  }
  return place;
}

void Storage::release(std::size_t mark) {
  for (; num_cells_ > mark; --num_cells_, cells_.pop_back()) {
    if (const std::optional<int> index = cells_.back().variable) {
      const Variable& variable = circuit_.variables()[*index];
      spare_variables_[{variable.type, variable.width}].push_back(*index);
    }
  }
}

int Storage::variable_of(Cell& cell) {
  if (cell.variable) return *cell.variable;
  using enum Variable::Type;
  const Kind kind = cell.type.kind;
  Variable variable{std::string(cell.name),
                    kind == Kind::kFloat ? kFloat
                    : kind == Kind::kInt ? kInt
                                         : kUint,
                    cell.type.width};
  std::vector<int>& spare = spare_variables_[{variable.type, variable.width}];
  if (cell.name.empty() && !spare.empty()) {
    cell.variable = spare.back();
    spare.pop_back();
    return *cell.variable;
  }
  for (std::size_t number = circuit_.variables().size();
       variable.name.empty() || circuit_.find_variable(variable.name) ||
       circuit_.parameters().contains(variable.name);
       ++number) {
    variable.name = "_v" + std::to_string(number);
  }
  return cell.variable.emplace(circuit_.add_variable(variable));
}

Expression Storage::load(Cell& cell) {
  return cell.known ? *cell.known : circuit_.read_variable(variable_of(cell));
}

void Storage::check_writable(const Cell& cell) const {
  if (cell.read_only) throw InputError("a constant, an input or a gate's angle cannot be changed");
  if (cell.known && cell.region < region_) {
    throw InputError("a subroutine cannot change a global variable; return the value instead");
  }
}

void Storage::store(Cell& cell, const Expression& value) {
  check_writable(cell);
  if (cell.region >= region_ && !reads_storage(value)) {
    cell.known = value;
  } else {
    circuit_.assign({{}, variable_of(cell), value});
    cell.known.reset();
  }
}

void Storage::spill(Cell& cell) {
  if (!cell.known || cell.read_only || cell.region < region_) return;
  circuit_.assign({{}, variable_of(cell), *cell.known});
  cell.known.reset();
}

void Storage::spill(const Place& place) {
  if (place.cell != nullptr && !place.type.is_duration()) spill(*place.cell);
  for (const Bit& bit : place.bits) {
    if (bit.cell != nullptr) spill(*bit.cell);
  }
}

Operand Storage::read(const Place& place) {
  if (place.type.is_duration() && !place.cell->read_only) return {kDurationType};
  if (place.cell != nullptr) return {place.type, load(*place.cell)};
  return Operand::of_words(place.type, [&](int first, int count) {
    std::vector<Expression> parts;
    for_each_run(place, first, count, [&](Cell* cell, int start, int length, std::vector<int> run) {
      parts.push_back(shifted(cell == nullptr
                                  ? Expression::bits(std::move(run))
                                  : Operand{cell->type, load(*cell)}.field(run[0], length),
                              start - first));
    });
    return parts.empty() ? Expression() : Expression::join(kBitOr, parts);
  });
}

void Storage::write(const Place& place, const Operand& value) {
  if (place.type.is_duration()) return;
  Operand source = value.to(place.type);
  if (place.cell != nullptr) return store(*place.cell, source.low);

  // The value may read bits that an earlier run overwrites, so it is copied first.
  int runs = 0;
  for_each_run(place, 0, place.type.width, [&](auto&&... /*run*/) { ++runs; });
  const auto keep = [&](Expression& word) {
    if (runs < 2 || !reads_storage(word)) return;
    Cell& copy = *add_unset({Kind::kBit}).cell;
    store(copy, word);
    word = load(copy);
  };
  keep(source.low);
  std::ranges::for_each(source.high, keep);

  for_each_run(
      place, 0, place.type.width, [&](Cell* cell, int start, int length, std::vector<int> run) {
        const Expression bits = source.field(start, length);
        if (cell == nullptr) {
          circuit_.assign({std::move(run), kClbits, bits});
          return;
        }
        const Value others = ~(~std::uint64_t{0} >> (kWordBits - length) << run[0]);
        const Expression merged = Expression::apply(
            kBitOr, Expression::apply(kBitAnd, load(*cell), others), shifted(bits, run[0]));
        const Operator wrap = cell->type.kind == Kind::kInt ? kInt : kUint;
        store(*cell, Expression::apply(wrap, merged, Value(cell->type.width)));
      });
}

void Storage::measure(std::span<const int> qubits, const Place& place) {
  if (place.type.width != std::ssize(qubits)) {
    throw InputError("cannot measure " + count_of(qubits.size(), "qubit") + " into " +
                     count_of(place.type.width, "bit"));
  }
  for_each_run(place, 0, place.type.width,
               [&](Cell* cell, int start, int length, std::vector<int> run) {
                 if (cell != nullptr) {
                   check_writable(*cell);
                   if (length < cell->type.width) spill(*cell);
                   cell->known.reset();
                 }
                 const auto part = qubits.subspan(start, length);
                 circuit_.measure({part.begin(), part.end()}, std::move(run),
                                  cell != nullptr ? variable_of(*cell) : kClbits);
               });
}

}  // namespace qstride::qasm
