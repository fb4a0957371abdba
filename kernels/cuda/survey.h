// Plans the correlations of a large state so that many directions share one read of it, a *survey*.
//
// A survey brings tiles of 64 KiB into shared memory. In each of its *rounds* a thread takes 16
// amplitudes that differ along four directions into registers, and adds to up to four terms for
// each direction. A round has its own warps, whose sums stay in registers from tile to tile.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/backend.h"

namespace qstride::kernels::cuda {

inline constexpr int kSurveyWarps = 8;
inline constexpr int kSurveyRounds = 4;
inline constexpr int kRoundDirections = 4;
inline constexpr int kDirectionTerms = 4;
inline constexpr int kRoundTerms = kRoundDirections * kDirectionTerms;

constexpr int survey_tile_bits(Precision precision) {
  return precision == Precision::kSingle ? 13 : 12;
}

// A cell is an amplitude's place in the tile. It is the XOR of one mask for each bit of the
// thread's lane, of its turn, and of the register. Term t of direction d has the number 4 d + t.
struct SurveyRound {
  struct Move {
    std::uint16_t cell = 0;
    std::uint16_t flips = 0;  // Bit t tells whether it flips the sign of term t.
  };

  std::array<std::uint16_t, kRoundDirections> registers{};
  std::array<Move, 5> lanes{};
  std::array<Move, 16> turns{};  // By the turn's whole number.
  std::array<int, kRoundDirections> terms{};
  std::array<int, kRoundDirections> imaginary{};
  std::array<Parity, kRoundTerms> signs{};
  // 1 or -1: what a step along each of the three other directions does to the term's sign.
  std::array<std::array<double, kRoundDirections - 1>, kRoundTerms> factors{};
};

struct SurveyCode {
  std::array<Index, 13> tile{};  // The address of each bit of a cell. The first are 1, 2, 4, ...
  Index outer_mask = 0;          // The address bits that count tiles.
  int round_count = 0;
  std::array<SurveyRound, kSurveyRounds> rounds;
};

struct Survey {
  SurveyCode code;
  // For each correlation, its place among those given and among the sums of all rounds.
  std::vector<std::array<std::uint32_t, 2>> places;
};

struct SurveyPlan {
  std::vector<Survey> surveys;
  // The places of those that do better with a read of their own: the diagonal, and directions that
  // have many terms.
  std::vector<std::uint32_t> rest;
};

// live_bits is at least survey_tile_bits().
SurveyPlan plan_surveys(std::span<const Correlation> correlations, int live_bits,
                        Precision precision);

}  // namespace qstride::kernels::cuda
