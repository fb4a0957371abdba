// The CUDA back end. A build without CUDA has the same functions, and they say so.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "kernels/backend.h"
#include "kernels/cuda/encode.h"

namespace qstride::kernels::cuda {

struct Card {
  std::string name;
  int major = 0;  // Of the compute capability.
  int minor = 0;
  double bytes_per_second = 0;  // That a copy reads and writes, estimated from the bus.
  std::array<char, 16> uuid{};
};

// CUDA's number for the card that holds the states: the first visible one. The MPI ranks of a host
// take the visible cards in turn.
int card_number();

// All of these start CUDA on that card, and throw DeviceError with the reason where
// none can be used.

const Card& card();

// What is left for amplitudes. It frees the memory that was kept from a dropped state.
std::uint64_t free_bytes();

// The largest tile and the fastest steps that the card has.
Target best_target(Precision precision);

// All states share one queue, unless they are given another: then neither waits for the other.
class Queue;
std::shared_ptr<Queue> make_queue();

// Throws ResourceError if the amplitudes do not fit. So many threads of the host, or all for 0,
// share the copying of a large result. A queue must outlive its back ends.
std::unique_ptr<Backend> make_backend(const Target& target, const Shape& shape, int threads,
                                      Queue* queue = nullptr);

// The cudaStream_t of the shared queue, on which its passes run in order.
void* stream();

// Has the shared queue wait for what a cudaStream_t of the first card has been given so far.
void follow_stream(void* stream);

// Returns when the card has done all that the process has queued, on the streams of any library.
void wait_for_all_streams();

// Between host and device memory, either way, once all passes of the shared queue have run.
void copy(void* to, const void* from, std::size_t bytes);

}  // namespace qstride::kernels::cuda
