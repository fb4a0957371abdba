#include "kernels/tensor/cuda/gett/numbering.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace qstride::kernels::tensor::cuda::gett {
namespace {

// Lengths of a run, in bytes.
constexpr std::int64_t kVector = 16;
constexpr std::int64_t kSector = 32;
constexpr std::int64_t kCacheLine = 128;
constexpr std::int64_t kPage = 2048;

class Numberer {
 public:
  Numberer(const Axes& axes, Type type) : element_(static_cast<std::int64_t>(element_bytes(type))) {
    for (const Axis& axis : axes) rest_.push_back({axis});
  }

  // Whether the order of `first` also goes through the fast axes of `second` first.
  bool serves(Operand first, Operand second, std::int64_t run = kCacheLine) {
    sort(second);
    const std::vector<Piece> wanted = rest_;
    sort(first);
    for (std::size_t i = 0; i < wanted.size() && step(wanted[i], second) < run; ++i) {
      if (wanted[i].strides != rest_[i].strides) return false;
    }
    return true;
  }

  // Appends the digits that give `tensor` runs of so many bytes. Where no power of two cuts an
  // axis there, it is taken whole, unless the run must `end` to leave room for the other tensor.
  void take(Operand tensor, std::int64_t run, bool end = false) {
    for (sort(tensor); !rest_.empty() && step(rest_.front(), tensor) < run; sort(tensor)) {
      const Piece& piece = rest_.front();
      const std::int64_t bytes = step(piece, tensor);
      const auto wanted = static_cast<std::int64_t>(
          std::bit_ceil(static_cast<std::uint64_t>((run + bytes - 1) / bytes)));
      const std::int64_t exact = std::min(wanted, piece.extent & -piece.extent);
      std::int64_t size = piece.extent;
      if (exact == wanted || (end && exact > 1 && exact * bytes >= kSector)) {
        size = exact;
      } else if (end) {
        size = padded_cut(piece, wanted);
      }
      const bool whole = size == piece.extent;
      cut(size);
      if (!whole) return;
    }
  }

  void forbid_padding() { padded_ = result_.limits.size(); }

  // Takes turns between the tensors, so that neighbouring tiles complete each other's runs.
  Numbering interleave(Operand major, Operand minor) {
    for (const std::int64_t run : {2 * kCacheLine, kPage}) {
      take(major, run);
      take(minor, run);
    }
    return finish(major);
  }

  Numbering finish(Operand tensor) {
    for (sort(tensor); !rest_.empty();) cut(rest_.front().extent);
    return std::move(result_);
  }

 private:
  // Any order suits an axis along which the tensor does not change.
  std::int64_t step(const Piece& piece, Operand tensor) const {
    return piece.strides[tensor] == 0 ? INT64_MAX : std::abs(piece.strides[tensor]) * element_;
  }

  void sort(Operand tensor) {
    std::ranges::sort(rest_, {}, [&](const Piece& piece) { return step(piece, tensor); });
  }

  // The longest digit that wastes at most an eighth of the axis, or else all of it.
  std::int64_t padded_cut(const Piece& piece, std::int64_t wanted) const {
    const bool may_pad = piece.weights != Piece{}.weights || padded_ < result_.limits.size();
    for (std::int64_t size = wanted; size > 1 && piece.extent > wanted; size /= 2) {
      const std::int64_t waste = (size - piece.extent % size) % size;
      if (waste == 0 || (may_pad && 8 * waste <= piece.extent)) return size;
    }
    return piece.extent;
  }

  // Moves the lowest `size` values of the first piece to the result.
  void cut(std::int64_t size) {
    Piece& piece = rest_.front();
    if (piece.extent % size != 0 && piece.weights == Piece{}.weights) {
      result_.limits[padded_] = static_cast<std::uint32_t>(piece.extent);
      piece.weights[padded_++] = 1;
    }
    std::vector<Piece>& digits = result_.pieces;
    if (digits.empty() || !same_moves(above(digits.back(), digits.back().extent), piece)) {
      digits.push_back(piece);
      digits.back().extent = 1;
    }
    digits.back().extent *= size;
    piece = above(piece, size);
    if (piece.extent == 1) rest_.erase(rest_.begin());
  }

  // What is left of a piece above its lowest `size` values.
  static Piece above(Piece piece, std::int64_t size) {
    piece.extent = (piece.extent + size - 1) / size;
    for (std::int64_t& stride : piece.strides) stride *= size;
    for (std::uint32_t& weight : piece.weights) weight *= static_cast<std::uint32_t>(size);
    return piece;
  }

  static bool same_moves(const Piece& a, const Piece& b) {
    return a.strides == b.strides && a.weights == b.weights;
  }

  std::int64_t element_;
  std::vector<Piece> rest_;
  Numbering result_;
  std::size_t padded_ = 0;
};

}  // namespace

std::int64_t Numbering::count() const {
  std::int64_t result = 1;
  for (const Piece& piece : pieces) result *= piece.extent;
  return result;
}

Numbering number_lines(const ContractJob& job, Operand side, int line_bits) {
  Numberer numberer(side == kA ? job.m : job.n, job.type);
  const std::int64_t depth = volume(job.k);
  const std::int64_t across = volume(side == kA ? job.n : job.m);
  const bool deep = depth >= 512;  // Then a tile is stored far less often than it is loaded.
  const auto [major, minor] = deep || depth >= across ? std::pair(side, kD) : std::pair(kD, side);
  if (numberer.serves(major, minor)) return numberer.finish(major);
  // A cache line of D that two tiles share costs a tenth of the time, so its runs are longer.
  if (numberer.serves(minor, major, major == kD ? kPage / 2 : kCacheLine))
    return numberer.finish(minor);

  // The lowest three bits count the lanes of a fragment. They read shared memory without conflict
  // if the loaders' vectors are among them, and store whole sectors if D's fastest axis is.
  const auto element = static_cast<std::int64_t>(element_bytes(job.type));
  if (deep) numberer.take(side, kVector, true);
  const std::int64_t half_of_tile = element << std::max(line_bits / 2, 3);
  numberer.take(kD, deep ? kSector : std::min(half_of_tile, kCacheLine), true);
  if (major == kD) {
    numberer.take(side, 4 * depth >= across ? 2 * kSector : kSector, true);
    numberer.take(kD, kPage / 2);
  }
  return numberer.interleave(major, minor);
}

Numbering number_depth(const ContractJob& job) {
  Numberer numberer(job.k, job.type);
  if (job.semiring != Semiring::kPlusTimes) numberer.forbid_padding();
  if (numberer.serves(kA, kB)) return numberer.finish(kA);
  if (numberer.serves(kB, kA)) return numberer.finish(kB);
  if (volume(job.n) <= 64 && volume(job.m) >= 8 * volume(job.n)) return numberer.finish(kA);
  // A step has 16 reals, which is runs of four for each. They take turns, so that both have a bit
  // of their vectors among the two that count the lanes of a fragment.
  for (const std::size_t reals : {2, 4, 8}) {
    const auto run = static_cast<std::int64_t>(reals * element_bytes(real_type(job.type)));
    numberer.take(kA, run, reals < 8);
    numberer.take(kB, run, reals < 8);
  }
  return numberer.interleave(kA, kB);
}

Numbering number_batch(const ContractJob& job) { return Numberer(job.batch, job.type).finish(kA); }

}  // namespace qstride::kernels::tensor::cuda::gett
