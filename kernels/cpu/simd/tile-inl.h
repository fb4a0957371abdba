// Takes a tile from the state, through the stages of a program, and back.
#if defined(QSTRIDE_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef QSTRIDE_TILE_INL_H
#undef QSTRIDE_TILE_INL_H
#else
#define QSTRIDE_TILE_INL_H
#endif

#include <algorithm>
#include <array>
#include <complex>
#include <string_view>

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/simd/column_step-inl.h"
#include "kernels/cpu/simd/sweep-inl.h"

HWY_BEFORE_NAMESPACE();
namespace qstride::kernels::cpu::HWY_NAMESPACE {

template <class Real>
void load_tile(const Transfer& load, const TileJob<Real>& job) {
  const std::complex<Real>* const row = job.row;
  const Index live = job.live_addresses;
  Real* const buffer = job.buffer;
  auto offset = load.offsets.from(0);
  if (load.by_packs) {
    for (const Index address : load.addresses.from(job.first_address)) {
      Pack<Real> pack = zero_pack<Real>();
      if (address < live) {
        hn::LoadInterleaved2(Tag<Real>(), reinterpret_cast<const Real*>(row + address), pack.re,
                             pack.im);
      }
      store_pack(pack, buffer + *offset);
      ++offset;
    }
  } else {
    for (const Index address : load.addresses.from(job.first_address)) {
      const std::complex<Real> amplitude = address < live ? row[address] : Real{0};
      buffer[*offset] = amplitude.real();
      buffer[*offset + kLanes<Real>] = amplitude.imag();
      ++offset;
    }
  }
  if (live == 0) buffer[0] = 1;
}

template <class Real>
void store_tile(const Transfer& store, const TileJob<Real>& job) {
  std::complex<Real>* const row = job.row;
  const Real* const buffer = job.buffer;
  auto offset = store.offsets.from(store.origin ^ combine(store.tiles, job.number));
  if (store.by_packs) {
    for (const Index address : store.addresses.from(job.first_address)) {
      const Pack<Real> pack = load_pack_from_cell(buffer, *offset);
      hn::StoreInterleaved2(pack.re, pack.im, Tag<Real>(), reinterpret_cast<Real*>(row + address));
      ++offset;
    }
  } else {
    for (const Index address : store.addresses.from(job.first_address)) {
      row[address] = {buffer[*offset], buffer[*offset + kLanes<Real>]};
      ++offset;
    }
  }
}

// Fetches the next tile a few lines at a time, so that memory works while the sweeps compute.
template <class Real>
class Prefetcher {
 public:
  Prefetcher(const Program<Real>& program, const TileJob<Real>& job)
      : row_(job.next_row),
        live_(job.live_addresses),
        address_(program.load.addresses.from(job.next_address)) {
    if (row_ == nullptr || !program.load.by_packs || program.sweeps.empty()) return;
    const Index calls = program.sweeps.size() * program.sweeps.front().blocks.size();
    share_ = (program.load.addresses.size() + calls - 1) / calls;
  }

  void advance() {
    constexpr Index kPerLine = 64 / sizeof(*row_);
    for (Index i = 0; i < share_ && address_ != address_.end(); ++i, ++address_) {
      if (*address_ >= live_) continue;
      for (Index cell = 0; cell < kLanes<Real>; cell += kPerLine) {
        __builtin_prefetch(row_ + *address_ + cell, 0, 2);
      }
    }
  }

 private:
  const std::complex<Real>* row_;
  Index live_;
  Walk::Iterator address_;
  Index share_ = 0;
};

template <class Real>
void run_sweeps(std::span<const Sweep> sweeps, const Real* numbers, const TileJob<Real>& job,
                Prefetcher<Real>& prefetcher) {
  std::array<Cursor, kMaxStageSweeps> cursors;
  for (std::size_t i = 0; i < sweeps.size(); ++i) {
    cursors[i] = sweeps[i].origin ^ combine(sweeps[i].tiles, job.number);
  }
  for (Index block = 0; block < sweeps.front().blocks.size(); ++block) {
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      prefetcher.advance();
      kSweepKernels<Real>[sweeps[i].kind.number()](sweeps[i], numbers, job.buffer, cursors[i]);
      cursors[i] ^= sweeps[i].blocks.move_to(block + 1);
    }
  }
}

template <class Real>
void run_tile(const Program<Real>& program, const TileJob<Real>& job) {
  load_tile(program.load, job);
  Prefetcher<Real> prefetcher(program, job);
  std::span<const Sweep> sweeps = program.sweeps;
  auto column_step = program.column_steps.begin();
  for (const Stage& stage : program.stages) {
    if (stage.sweeps == 0) {
      run_column_step(*column_step++, program.numbers.data(), job.buffer, job.first_position);
    } else {
      run_sweeps(sweeps.first(stage.sweeps), program.numbers.data(), job, prefetcher);
      sweeps = sweeps.subspan(stage.sweeps);
    }
  }
  store_tile(program.store, job);
}

inline InstructionSet instruction_set(std::string_view name) {
  return {name,
          {std::countr_zero(kLanes<float>), &run_tile<float>},
          {std::countr_zero(kLanes<double>), &run_tile<double>}};
}

}  // namespace qstride::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
