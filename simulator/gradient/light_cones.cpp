#include "simulator/gradient/light_cones.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "kernels/subspace.h"

namespace qstride::gradient {

void sort_by_light_cones(std::vector<Action>& gates, int wires) {
  using kernels::Index;
  // A wire's cone only grows, so there are at most wires^2 different ones.
  std::map<Index, std::vector<std::size_t>> by_cone;
  kernels::Vectors cones = kernels::unit_vectors(wires);
  for (std::size_t i = 0; i < gates.size(); ++i) {
    Index cone = 0;
    gates[i].for_each_qubit([&](int wire) { cone |= cones[wire]; });
    gates[i].for_each_qubit([&](int wire) { cones[wire] = cone; });
    by_cone[cone].push_back(i);
  }

  std::vector<Action> sorted(gates.size());
  auto next = sorted.rbegin();
  while (!by_cone.empty()) {
    std::map<int, std::size_t, std::greater<>> dependents;
    for (const auto& [cone, members] : by_cone) {
      for (Index rest = cone; rest != 0; rest &= rest - 1) {
        dependents[std::countr_zero(rest)] += members.size();
      }
    }
    const int wire = std::ranges::min_element(dependents, {}, [](const auto& each) {
                       return each.second;
                     })->first;
    std::vector<std::size_t> last;
    std::erase_if(by_cone, [&](const auto& each) {
      if ((each.first & kernels::bit(wire)) == 0) return false;
      last.insert(last.end(), each.second.begin(), each.second.end());
      return true;
    });
    std::ranges::sort(last, std::greater());
    for (const std::size_t i : last) *next++ = std::move(gates[i]);
  }
  gates = std::move(sorted);
}

}  // namespace qstride::gradient
