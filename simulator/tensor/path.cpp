#include "simulator/tensor/path.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <queue>
#include <random>
#include <string>
#include <tuple>
#include <utility>

#include "gates/errors.h"

namespace qstride::tensor {
namespace {

// The tensors of a contraction that is under way.
class Forest {
 public:
  explicit Forest(const Shapes& shapes)
      : extents_(shapes.extents), modes_(shapes.inputs), uses_(extents_.size()) {
    for (const int mode : shapes.output) ++uses_[mode];
    for (const Modes& modes : modes_) {
      for (const int mode : modes) ++uses_[mode];
    }
  }

  const Modes& modes(int tensor) const { return modes_[tensor]; }

  // Capped, so that sizes can be added and subtracted.
  double size(const Modes& modes) const {
    double product = 1;
    for (const int mode : modes) product = std::min(product * extents_[mode], 1e200);
    return product;
  }

  Pairing pair(int left, int right) const {
    Pairing pairing{left, right};
    std::ranges::set_union(modes_[left], modes_[right], std::back_inserter(pairing.kept));
    pairing.multiply_adds = size(pairing.kept);
    std::erase_if(pairing.kept, [&](int mode) {
      return uses_[mode] == 2 && std::ranges::binary_search(modes_[left], mode) &&
             std::ranges::binary_search(modes_[right], mode);
    });
    return pairing;
  }

  // Returns the number of the product.
  int join(int left, int right) {
    tree.push_back(pair(left, right));
    for (const int mode : modes_[left]) --uses_[mode];
    for (const int mode : modes_[right]) --uses_[mode];
    for (const int mode : tree.back().kept) ++uses_[mode];
    modes_.push_back(tree.back().kept);
    return static_cast<int>(modes_.size()) - 1;
  }

  Tree tree;

 private:
  const Extents& extents_;
  std::vector<Modes> modes_;
  std::vector<int> uses_;  // By mode: the tensors not yet joined, and the output, that have it.
};

// Finds the best split of every subset of the inputs, smaller subsets first.
Tree optimal_tree(const Shapes& shapes) {
  const unsigned sets = 1U << shapes.inputs.size();
  std::vector<unsigned> owners(shapes.extents.size());  // By mode. The output is bit `sets`.
  for (const int mode : shapes.output) owners[mode] = sets;
  for (std::size_t i = 0; i < shapes.inputs.size(); ++i) {
    for (const int mode : shapes.inputs[i]) owners[mode] |= 1U << i;
  }

  std::vector<double> costs(sets);
  std::vector<unsigned> splits(sets);
  for (unsigned set = 1; set < sets; ++set) {
    const unsigned rest = set & (set - 1);
    for (unsigned left = rest; left != 0; left = (left - 1) & rest) {
      const unsigned right = set ^ left;
      double step = 1;
      const double parts = costs[left] + costs[right];
      if (splits[set] != 0 && parts >= costs[set]) continue;
      for (std::size_t mode = 0; mode < owners.size(); ++mode) {
        const unsigned with = owners[mode];
        if ((with & set) != 0 && (with & ~left) != 0 && (with & ~right) != 0) {
          step *= shapes.extents[mode];
        }
      }
      if (splits[set] != 0 && parts + step >= costs[set]) continue;
      costs[set] = parts + step;
      splits[set] = left;
    }
  }

  Forest forest(shapes);
  const auto build = [&](const auto& self, unsigned set) -> int {
    if (std::has_single_bit(set)) return std::countr_zero(set);
    const int first = self(self, set ^ splits[set]);
    return forest.join(first, self(self, splits[set]));
  };
  build(build, sets - 1);
  return forest.tree;
}

// Unlike the standard distributions, it is the same in every standard library.
double unit_draw(std::minstd_rand& random) {
  return static_cast<double>(random()) / std::minstd_rand::max();
}

// Always joins the neighbours whose product is smallest, less `credit` times their own sizes. Each
// such score is blurred by a random factor of up to `blur`.
Tree greedy_tree(const Shapes& shapes, double credit, double blur, std::minstd_rand& random) {
  // Keeps the work linear where one mode is in very many tensors.
  constexpr std::size_t kMostNeighbours = 16;
  using Offer = std::tuple<double, int, int>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  Forest forest(shapes);
  std::vector<std::vector<int>> holders(shapes.extents.size());
  std::vector<bool> joined(2 * shapes.inputs.size());
  const auto size = [&](int tensor) { return forest.size(forest.modes(tensor)); };
  const auto enter = [&](int tensor) {
    Modes neighbours;
    for (const int mode : forest.modes(tensor)) {
      std::vector<int>& others = holders[mode];
      const auto recent = others.end() - std::min(others.size(), kMostNeighbours);
      others.erase(std::remove_if(recent, others.end(), [&](int other) { return joined[other]; }),
                   others.end());
      neighbours.insert(neighbours.end(), others.end() - std::min(others.size(), kMostNeighbours),
                        others.end());
      others.push_back(tensor);
    }
    std::ranges::sort(neighbours);
    neighbours.erase(std::unique(neighbours.begin(), neighbours.end()), neighbours.end());
    for (const int other : neighbours) {
      const double product = forest.size(forest.pair(other, tensor).kept);
      const double score = product - credit * (size(other) + size(tensor));
      offers.emplace(score * std::pow(blur, unit_draw(random)), other, tensor);
    }
  };

  int count = 0;
  for (; count < std::ssize(shapes.inputs); ++count) enter(count);
  while (!offers.empty()) {
    const auto [score, left, right] = offers.top();
    offers.pop();
    if (joined[left] || joined[right]) continue;
    joined[left] = joined[right] = true;
    enter(forest.join(left, right));
    ++count;
  }

  // What is left is joined smallest first.
  for (int tensor = 0; tensor < count; ++tensor) {
    if (!joined[tensor]) offers.emplace(size(tensor), tensor, 0);
  }
  while (offers.size() > 1) {
    const int left = std::get<1>(offers.top());
    offers.pop();
    const int product = forest.join(left, std::get<1>(offers.top()));
    offers.pop();
    offers.emplace(size(product), product, 0);
  }
  return forest.tree;
}

double multiply_adds(const Tree& tree) {
  double sum = 0;
  for (const Pairing& pairing : tree) sum += pairing.multiply_adds;
  return sum;
}

// Its pairings have only their two tensors.
Tree bare_tree(const Steps& steps, std::size_t inputs) {
  constexpr int kTaken = -1;
  std::vector<int> list(inputs);
  std::iota(list.begin(), list.end(), 0);
  Tree tree;
  for (std::size_t number = 0; number < steps.size(); ++number) {
    const auto refuse = [&](const std::string& fault) {
      throw InputError("step " + std::to_string(number) + " of the path has " + fault +
                       ", but must have different positions from 0 to " +
                       std::to_string(list.size() - 1));
    };
    int product = kTaken;
    for (const int position : steps[number]) {
      if (position < 0 || position >= std::ssize(list)) refuse(std::to_string(position));
      const int tensor = std::exchange(list[position], kTaken);
      if (tensor == kTaken) refuse(std::to_string(position) + " twice");
      if (product != kTaken) tree.push_back({product, tensor});
      product = product == kTaken ? tensor : static_cast<int>(inputs + tree.size()) - 1;
    }
    if (product == kTaken) refuse("none");
    std::erase(list, kTaken);
    list.push_back(product);
  }
  if (list.size() == 1) return tree;
  throw InputError("the path joins " + std::to_string(tree.size()) + " pairs, but " +
                   std::to_string(inputs) + " operands need " + std::to_string(inputs - 1));
}

}  // namespace

Tree search_tree(const Shapes& shapes) {
  if (shapes.inputs.size() <= kMostOptimalInputs) return optimal_tree(shapes);
  // A try takes a CPU about as long as a tenth of this many multiply-adds for each input.
  const double price = 3e5 * static_cast<double>(shapes.inputs.size());
  constexpr std::array kCredits{1.0, 0.5, 2.0, 0.0, 8.0};
  constexpr std::size_t kMostTries = 128;
  std::minstd_rand random;
  Tree best = greedy_tree(shapes, kCredits[0], 1, random);
  for (std::size_t tries = 1; tries < kMostTries; ++tries) {
    const bool plain = tries < kCredits.size();
    if (!plain && multiply_adds(best) < price * tries) break;
    const double credit = plain ? kCredits[tries] : std::exp2(4 * unit_draw(random) - 2);
    const double blur = plain ? 1 : 1 + 2 * unit_draw(random);
    Tree tree = greedy_tree(shapes, credit, blur, random);
    if (multiply_adds(tree) < multiply_adds(best)) best = std::move(tree);
  }
  return best;
}

Tree follow_path(const Shapes& shapes, const Path& path) {
  Steps steps;
  for (const auto& [left, right] : path) steps.push_back({left, right});
  Forest forest(shapes);
  for (const Pairing& pairing : bare_tree(steps, shapes.inputs.size())) {
    forest.join(pairing.left, pairing.right);
  }
  return forest.tree;
}

Path in_pairs(const Steps& steps, std::size_t inputs) {
  return steps.empty() ? Path() : path_of(bare_tree(steps, inputs));
}

Path path_of(const Tree& tree) {
  std::vector<int> list(tree.size() + 1);
  std::iota(list.begin(), list.end(), 0);
  Path path;
  for (const Pairing& pairing : tree) {
    const auto position = [&](int tensor) {
      return static_cast<int>(std::ranges::lower_bound(list, tensor) - list.begin());
    };
    const std::array step{position(pairing.left), position(pairing.right)};
    path.push_back(step);
    list.push_back(list.back() + 1);
    list.erase(list.begin() + std::max(step[0], step[1]));
    list.erase(list.begin() + std::min(step[0], step[1]));
  }
  return path;
}

}  // namespace qstride::tensor
