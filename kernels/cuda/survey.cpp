#include "kernels/cuda/survey.h"

#include <algorithm>
#include <bit>
#include <map>

#include "kernels/subspace.h"
#include "kernels/survey_tile.h"

namespace qstride::kernels::cuda {
namespace {

// Terms of one direction that are all real or all imaginary.
struct TermGroup {
  Index direction = 0;
  bool imaginary = false;
  ShortList<std::uint32_t, kDirectionTerms> places;
};

using RoundGroups = std::vector<TermGroup>;

class Surveyor {
 public:
  Surveyor(std::span<const Correlation> correlations, int live_bits, Precision precision)
      : correlations_(correlations),
        live_bits_(live_bits),
        tile_bits_(survey_tile_bits(precision)),
        line_bits_(tile_bits_ - 9) {}

  // Takes the groups of one survey from the end of those that are waiting.
  Survey take(std::vector<TermGroup>& waiting) {
    std::vector<RoundGroups> rounds;
    const Basis tile(fill_survey(waiting, line_bits_, tile_bits_,
                                 [&](const TermGroup& group) { return join(rounds, group); }));
    return encode(tile, rounds);
  }

 private:
  static bool join(std::vector<RoundGroups>& rounds, const TermGroup& group) {
    for (RoundGroups& round : rounds) {
      Subspace span;
      for (const TermGroup& other : round) span.add(other.direction);
      if (round.size() == kRoundDirections || span.contains(group.direction)) continue;
      round.push_back(group);
      return true;
    }
    if (rounds.size() == kSurveyRounds) return false;
    rounds.push_back({group});
    return true;
  }

  Survey encode(const Basis& tile, const std::vector<RoundGroups>& rounds) const {
    Survey survey;
    SurveyCode& code = survey.code;
    std::ranges::copy(tile.vectors(), code.tile.begin());
    code.outer_mask = low_bits(live_bits_);
    for (const Index column : tile.vectors()) code.outer_mask ^= std::bit_floor(column);
    for (const RoundGroups& groups : rounds) {
      SurveyRound& round = code.rounds[code.round_count];
      for (int d = 0; d < std::ssize(groups); ++d) {
        round.terms[d] = groups[d].places.size();
        round.imaginary[d] = groups[d].imaginary ? 1 : 0;
        for (int term = d * kDirectionTerms; const std::uint32_t place : groups[d].places) {
          round.signs[term] = correlations_[place].sign;
          survey.places.push_back(
              {place, static_cast<std::uint32_t>(code.round_count * kRoundTerms + term++)});
        }
      }
      lay_out(round, tile, cell_basis(tile, groups));
      ++code.round_count;
    }
    return survey;
  }

  // The cells of the registers, then of the lanes, then of the turns. The first lanes' lowest bits
  // are 1, 2, 4, ..., so that those which read together meet different banks.
  Vectors cell_basis(const Basis& tile, const RoundGroups& groups) const {
    Basis cells;
    for (const TermGroup& group : groups) cells.add(tile.expand(group.direction).selection);
    for (int high = tile_bits_ - 1; cells.size() < kRoundDirections; --high) cells.add(bit(high));
    for (int low = 0; low < line_bits_; ++low) {
      cells.add(bit(low));
      for (int high = line_bits_; cells.size() == kRoundDirections + low; ++high) {
        cells.add(bit(low) | bit(high));
      }
    }
    for (int any = 0; any < tile_bits_; ++any) cells.add(bit(any));
    return cells.vectors();
  }

  static void lay_out(SurveyRound& round, const Basis& tile, std::span<const Index> cells) {
    const auto move = [&](Index cell) {
      return SurveyRound::Move{
          static_cast<std::uint16_t>(cell),
          static_cast<std::uint16_t>(flips(round.signs, combine(tile.vectors(), cell)))};
    };
    for (int d = 0; d < kRoundDirections; ++d) {
      round.registers[d] = move(cells[d]).cell;
      for (int term = 0; term < kRoundTerms; ++term) {
        const int own = term / kDirectionTerms;
        if (d == own) continue;
        round.factors[term][d < own ? d : d - 1] = (move(cells[d]).flips >> term & 1) != 0 ? -1 : 1;
      }
    }
    std::ranges::transform(cells.subspan(kRoundDirections, round.lanes.size()), round.lanes.begin(),
                           move);
    const auto turns = cells.subspan(kRoundDirections + round.lanes.size());
    for (Index turn = 0; turn < bit(static_cast<int>(turns.size())); ++turn) {
      round.turns[turn] = move(combine(turns, turn));
    }
  }

  std::span<const Correlation> correlations_;
  int live_bits_;
  int tile_bits_;
  int line_bits_;  // Of the amplitudes in 128 bytes: a cache line, and all banks.
};

}  // namespace

SurveyPlan plan_surveys(std::span<const Correlation> correlations, int live_bits,
                        Precision precision) {
  constexpr std::size_t kMostTerms = 3 * kDirectionTerms;
  std::map<Index, std::vector<std::uint32_t>> directions;
  for (std::uint32_t place = 0; place < correlations.size(); ++place) {
    directions[correlations[place].direction].push_back(place);
  }
  SurveyPlan plan;
  std::vector<TermGroup> waiting;
  for (const auto& [direction, places] : directions) {
    if (direction == 0 || places.size() > kMostTerms) {
      plan.rest.insert(plan.rest.end(), places.begin(), places.end());
      continue;
    }
    for (const bool imaginary : {false, true}) {
      for (int count = 0; const std::uint32_t place : places) {
        if (flips(correlations[place].sign, direction) != imaginary) continue;
        if (count++ % kDirectionTerms == 0) waiting.push_back({direction, imaginary, {}});
        waiting.back().places.push_back(place);
      }
    }
  }
  Surveyor surveyor(correlations, live_bits, precision);
  while (!waiting.empty()) plan.surveys.push_back(surveyor.take(waiting));
  return plan;
}

}  // namespace qstride::kernels::cuda
