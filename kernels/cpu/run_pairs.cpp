#include "kernels/cpu/run_pairs.h"

#include "kernels/run_order.h"

namespace qstride::kernels::cpu {
namespace {

// Shorter runs of partners are not worth shortening those of the lead for.
constexpr int kShortestCopiedRunBits = 4;

// So many amplitudes stay in the second-level cache, in whatever order they are read.
constexpr int kMostCachedBits = 17;

// The sets of the first repeat after so many amplitudes at most, and each holds 2^kWayBits lines.
constexpr int kSetsBits = 9;
constexpr int kWayBits = 3;

// Whether the lines of one run evict each other before the next run, which shares them, is read.
bool overfills_a_set(std::span<const Index> steps) {
  return std::ranges::count_if(steps, [](Index step) { return step % bit(kSetsBits) == 0; }) >
         kWayBits;
}

}  // namespace

RunShape::RunShape(std::span<const Index> steps)
    : places_(steps),
      length_(bit(static_cast<int>(steps.size()))),
      in_order_(count_leading_units(steps) == std::ssize(steps)),
      is_dense_(std::ranges::all_of(steps, [&](Index step) { return step < length_; })) {
  steps_.append(steps);
}

RunPairs::RunPairs(const AffineRange& lead, const AffineRange& partners)
    : tile_bits_(std::min(static_cast<int>(lead.columns.size()), kPairedTileBits)),
      reach_(partners.origin) {
  for (const Index column : partners.columns) reach_ |= column;
  lead_.origin = lead.origin;
  partners_.origin = partners.origin;
  lead_.columns.append(lead.columns);
  partners_.columns.append(partners.columns);
  if (tiles() > 1) order_by_runs(lead_.columns, partners_.columns);
  Vectors rows;
  rows.append(std::span(lead_.columns).first(tile_bits_));
  cells_.append(std::span(partners_.columns).first(tile_bits_));
  if (count_leading_units(rows) < tile_bits_) {
    const Vectors items = nearest_first(rows);
    for (int i = 0; i < tile_bits_; ++i) {
      rows[i] = combine(lead_.columns, items[i]);
      cells_[i] = combine(partners_.columns, items[i]);
    }
  }
  run_bits_ = std::min(count_leading_units(rows), kLongestPairedRunBits);

  prefetches_ = std::ssize(lead.columns) > kMostCachedBits;
  in_run_ = RunShape(std::span(cells_).first(run_bits_));
  Vectors source = cells_;
  if (prefetches_ ? !in_run_.is_dense()
                  : tiles() > 1 && overfills_a_set(std::span(cells_).first(run_bits_))) {
    const Vectors nearest = Subspace(cells_).reduced_rows();
    buffered_ = nearest.size() == tile_bits_;
    if (buffered_) source = nearest;
  }
  if (buffered_) {
    const Basis by_source(source);
    for (Index& cell : cells_) cell = by_source.expand(cell).selection;
    if (const int units = count_leading_units(source); units >= kShortestCopiedRunBits) {
      run_bits_ = std::min(run_bits_, units);
    }
    in_run_ = RunShape(std::span(cells_).first(run_bits_));
  }
  if (prefetches_ || buffered_) in_source_run_ = RunShape(std::span(source).first(run_bits_));
  if (in_source_run_.is_in_order()) skew_mask_ = low_bits(run_bits_);
  for (int i = run_bits_; i < tile_bits_; ++i) {
    lead_runs_.add(rows[i]);
    partner_runs_.add(cells_[i]);
    source_runs_.add(source[i]);
  }
}

}  // namespace qstride::kernels::cpu
