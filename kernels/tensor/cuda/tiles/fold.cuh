// The kernel of reductions and thin contractions. A thread has kSlots accumulators, each for one
// output or for one lane of an output. Every sum is taken in an order that the layout fixes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/tensor/cuda/tiles/stage.cuh"
#include "kernels/tensor/cuda/tiles/values.cuh"

namespace qstride::kernels::tensor::cuda::tiles {

// What is folded: op(A), or the product of A and B in the semiring whose addition is `fold`.
struct Folding {
  Binary fold = Binary::kSum;
  Unary op = Unary::kIdentity;
  bool product = false;
  std::array<bool, 2> conjugate{};
  Type output = Type::kFloat64;
};

template <class Real>
struct FoldArguments {
  Folding folding;
  Inputs inputs{};
  std::byte* output = nullptr;
  std::int64_t split_bytes = 0;
  bool tropical = false;  // Whether the scales are added, and C is folded in.
  Scale<Real> alpha;
  Scale<Real> beta;
};

template <class Stored>
using ValueOf = std::conditional_t<sizeof(RealOf<Stored>) != 2, Stored,
                                   std::conditional_t<kIsComplex<Stored>, Complex<float>, float>>;

template <class Real>
__device__ Real multiply_add(Real a, Real b, Real sum) {
  return fma(a, b, sum);
}
template <class Real>
__device__ Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> sum) {
  return {fma(a.re, b.re, fma(-a.im, b.im, sum.re)), fma(a.re, b.im, fma(a.im, b.re, sum.im))};
}

template <class Stored>
class Folder {
 public:
  using Value = ValueOf<Stored>;
  using Real = RealOf<Value>;
  using Slots = std::array<Value, kSlots>;

  __device__ Folder(const TileCode& code, const FoldArguments<Real>& arguments)
      : code_(code),
        arguments_(arguments),
        folding_(arguments.folding),
        spot_(code.threads.position(threadIdx.x)) {}

  __device__ __forceinline__ Slots nothing() const {
    Slots sums;
    unrolled<kSlots>([&](int i) { sums[i] = identity<Value>(folding_.fold); });
    return sums;
  }

  __device__ __forceinline__ void merge(Slots& sums, const Slots& others) const {
    join_each(folding_.fold, !is_complex(folding_.output), sums, others);
  }

  // Folds the tile in shared memory into the slots. The common cases have loops of their own.
  __device__ __forceinline__ void fold_tile(const Tile& tile, const Spot* slots,
                                            Slots& sums) const {
    const std::uint32_t edge = tile.edge + spot_.edge;
    std::array<std::array<std::uint32_t, kSlots>, 2> starts;
    for (const int input : {kA, kB}) {
      unrolled<kSlots>([&](int i) {
        starts[input][i] =
            shared_address(tile.skew(input) + spot_.shared[input] + slots[i].shared[input]);
      });
    }
    const auto read = [&](int input, int slot, const Spot& step) {
      return convert<Value>(shared_at<Stored>(starts[input][slot] + step.shared[input]));
    };
    const auto plain = [&](Binary fold) {
      return [&, fold](const Spot& step, Slots& next) {
        unrolled<kSlots>([&](int i) { next[i] = join(fold, next[i], read(kA, i, step)); });
      };
    };
    const auto products = [&](const Spot& step, Slots& next) {
      Slots b;
      unrolled<kSlots>([&](int i) {
        b[i] = read(kB, i, step);
        // For a conjugate A, the conjugate of the whole sum is taken later.
        if constexpr (kIsComplex<Value>) {
          if (folding_.conjugate[kA] != folding_.conjugate[kB]) b[i].im = -b[i].im;
        }
        next[i] = multiply_add(read(kA, i, step), b[i], next[i]);
      });
    };
    const auto any = [&](const Spot& step, Slots& next) {
      Slots terms;
      unrolled<kSlots>([&](int i) { terms[i] = read(kA, i, step); });
      if (!kIsComplex<Value> && folding_.product) {
        unrolled<kSlots>([&](int i) { terms[i] = terms[i] + read(kB, i, step); });
      }
      apply_each(folding_.op, false, terms);
      merge(next, terms);
    };
    const bool simple = !folding_.product && folding_.op == Unary::kIdentity;
    if (folding_.fold == Binary::kSum && folding_.product) {
      if (code_.ragged) return each_step<true>(edge, slots, sums, products);
      return each_step<false>(edge, slots, sums, products);
    }
    if (simple && folding_.fold == Binary::kSum) {
      if (code_.ragged) return each_step<true>(edge, slots, sums, plain(Binary::kSum));
      return each_step<false>(edge, slots, sums, plain(Binary::kSum));
    }
    if constexpr (!kIsComplex<Value>) {
      if (simple && folding_.fold == Binary::kMax) {
        return each_step<true>(edge, slots, sums, plain(Binary::kMax));
      }
      if (simple && folding_.fold == Binary::kMin) {
        return each_step<true>(edge, slots, sums, plain(Binary::kMin));
      }
    }
    each_step<true, 1>(edge, slots, sums, any);
  }

  // Leaves the fold of all lanes in the first, and spoils the tile. All threads must call it.
  __device__ __forceinline__ void join_lanes(const Spot* slots, Slots& sums) const {
    auto* const cells = reinterpret_cast<std::array<Value, 1>*>(shared_memory());
    __syncthreads();
    unrolled<kSlots>([&](int i) {
      if (((spot_.edge | slots[i].edge) & kIdle) == 0) {
        cells[spot_.cell + slots[i].cell][0] = sums[i];
      }
    });
    for (int lanes = code_.lanes; lanes > 1; lanes -= lanes / 2) {
      __syncthreads();
      const int upper = (lanes - lanes / 2) * code_.outputs;
#pragma unroll 1
      for (int i = threadIdx.x; i < lanes / 2 * code_.outputs; i += kThreads) {
        join_each(folding_.fold, !is_complex(folding_.output), cells[i], cells[upper + i]);
      }
    }
    __syncthreads();
    unrolled<kSlots>([&](int i) { sums[i] = cells[spot_.cell + slots[i].cell][0]; });
  }

  __device__ __forceinline__ void store(const Tile& tile, const Spot* slots, Slots& sums) const {
    const std::int64_t offset = tile.global + spot_.global + blockIdx.y * arguments_.split_bytes;
    const auto each_output = [&](auto body) {
      unrolled<kSlots>([&](int i) {
        const bool inside = ((tile.edge + spot_.edge + slots[i].edge) & code_.threads.guard) == 0;
        if (inside && spot_.cell + slots[i].cell < code_.outputs) body(i, offset + slots[i].global);
      });
    };
    const auto scale = [&](const Scale<Real>& by, Slots& values) {
      if (kIsComplex<Value> || !arguments_.tropical) return by.multiply(values);
      unrolled<kSlots>([&](int i) { values[i] = values[i] + convert<Value>(by.factor.re); });
    };
    if (kIsComplex<Value> && folding_.conjugate[kA]) {
      unrolled<kSlots>([&](int i) { sums[i] = apply(Unary::kConjugate, sums[i]); });
    }
    scale(arguments_.alpha, sums);
    if (const auto* const c = static_cast<const std::byte*>(arguments_.inputs[kC])) {
      Slots addends{};
      with_output([&]<class Output>(Output) {
        each_output([&](int i, std::int64_t at) {
          addends[i] = convert<Value>(*reinterpret_cast<const Output*>(c + at));
        });
      });
      scale(arguments_.beta, addends);
      join_each(arguments_.tropical ? folding_.fold : Binary::kSum, false, sums, addends);
    }
    with_output([&]<class Output>(Output) {
      each_output([&](int i, std::int64_t at) {
        *reinterpret_cast<Output*>(arguments_.output + at) = convert<Output>(sums[i]);
      });
    });
  }

 private:
  // An operator may give real numbers, and a launch that reads float32 may end a fold of halves.
  template <class Body>
  __device__ __forceinline__ void with_output(Body body) const {
    if constexpr (sizeof(Real) == sizeof(float)) {
      with_type<Value>(folding_.output, body);
    } else if (is_complex(folding_.output)) {
      body(Value());
    } else {
      body(Real());
    }
  }

  // Outside the tensor, a step computes on whatever shared memory holds, and that is dropped.
  template <bool kGuarded, int kUnroll = 2, class Step>
  __device__ __forceinline__ void each_step(std::uint32_t edge, const Spot* slots, Slots& sums,
                                            Step take) const {
#pragma unroll kUnroll
    for (int j = 0; j < code_.folded_steps; ++j) {
      const Spot& step = code_.steps[code_.kept_steps + j];
      Slots next = sums;
      take(step, next);
      unrolled<kSlots>([&](int i) {
        const bool inside = ((edge + slots[i].edge + step.edge) & code_.threads.guard) == 0;
        if (!kGuarded || inside) sums[i] = next[i];
      });
    }
  }

  const TileCode& code_;
  const FoldArguments<Real>& arguments_;
  const Folding& folding_;
  Spot spot_;
};

template <class Stored>
__global__ __launch_bounds__(kThreads, kResidentBlocks) void fold_tiles(
    const __grid_constant__ TileCode code,
    const __grid_constant__ FoldArguments<RealOf<ValueOf<Stored>>> arguments) {
  const std::uint32_t turns = (code.folded_tiles - blockIdx.y - 1) / gridDim.y + 1;
  const Folder<Stored> folder(code, arguments);
  Tile tile;
#pragma unroll 1
  for (int first = 0; first < code.kept_steps; first += kSlots) {
    const Spot* const slots = &code.steps[first];
    auto sums = folder.nothing();
#pragma unroll 1
    for (std::uint32_t turn = 0; turn < turns; ++turn) {
      if (first == 0) {
        tile = request_tile<sizeof(Stored)>(code, arguments.inputs, turn);
        await_tile();
      }
      if constexpr (sizeof(RealOf<Stored>) == sizeof(double)) {
        folder.fold_tile(tile, slots, sums);
      } else {  // Short sums of each tile lose fewer digits.
        auto part = folder.nothing();
        folder.fold_tile(tile, slots, part);
        if (turn == 0) {
          sums = part;
        } else {
          folder.merge(sums, part);
        }
      }
    }
    if (code.lanes > 1) folder.join_lanes(slots, sums);
    folder.store(tile, slots, sums);
  }
}

}  // namespace qstride::kernels::tensor::cuda::tiles
