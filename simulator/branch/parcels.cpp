#include "simulator/branch/parcels.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace qstride::branch {
namespace {

// A parcel's trajectories run at least so many times the ops of their common past.
constexpr double kWorkPerPast = 8;

// Starting a trajectory, and sampling it, costs as much as so many ops.
constexpr double kOpsOfAStart = 32;

// Shots with their first event at one site may be parted if this share of them will differ anyway.
constexpr double kMostlyDistinct = 0.8;

}  // namespace

std::vector<std::span<const Shot>> cut_into_parcels(std::span<Shot> shots, const Route& route,
                                                    std::size_t rows) {
  const auto is_before = [](double hazard) {
    return [hazard](const Shot& shot) { return shot.due < hazard; };
  };
  const auto quiet = std::partition(shots.begin(), shots.end(), is_before(route.noise().hazard));
  std::ranges::sort(shots.begin(), quiet, {},
                    [](const Shot& shot) { return std::pair(shot.due, shot.number); });

  std::vector<std::span<const Shot>> parcels;
  auto first = shots.begin();
  auto next = first;
  double trajectories = 0;
  double work = 0;
  for (const Route::Site& site : route.sites()) {
    const auto past = static_cast<double>(site.position);
    const auto add = [&](std::ptrdiff_t count, double distinct) {
      if (trajectories + distinct > static_cast<double>(rows) && next != first &&
          work >= kWorkPerPast * past) {
        parcels.emplace_back(std::exchange(first, next), next);
        trajectories = work = 0;
      }
      next += count;
      trajectories += distinct;
      work += distinct * (static_cast<double>(route.size()) - past + kOpsOfAStart);
    };
    const auto end = std::find_if_not(next, quiet, is_before(site.so_far.hazard));
    if (end == next) continue;
    const auto count = static_cast<double>(end - next);
    const double kinds = std::min(count, Noise{}.and_then(*site.unravelling).kinds);
    const Noise later = route.noise().without(site.so_far);
    if (const double distinct = kinds * later.trajectories(count / kinds);
        distinct < kMostlyDistinct * count) {
      add(end - next, distinct);
    }
    while (next != end) add(1, 1);
  }
  parcels.emplace_back(first, shots.end());
  return parcels;
}

}  // namespace qstride::branch
