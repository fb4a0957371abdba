// Makes fresh memory quicker to fill.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

namespace qstride::kernels::cpu {

// The system clears a page when it is first written, which takes longer than filling it. This
// shares that among threads, each huge page to one of them, and may overwrite any of the bytes.
// A lone thread leaves it to the filling, unless that would meet too many pages between two polls.
void claim_pages(std::span<std::byte> memory, int threads, bool even_alone = false);

// Shares a copy among threads. In a large one, each meets huge pages of its own.
void copy_bytes(void* to, const void* from, std::size_t bytes, int threads);

// Only advice, for the huge pages that lie wholly within these bytes.
void ask_for_huge_pages(void* first, std::size_t bytes);

// Makes room for so many more items. Megabytes of small pages take longer to fault in than to fill.
template <class Item>
void reserve_more(std::vector<Item>& items, std::size_t more) {
  if (items.size() + more <= items.capacity()) return;
  std::vector<Item> larger;
  larger.reserve(items.size() + std::max(more, items.size()));
  ask_for_huge_pages(larger.data(), larger.capacity() * sizeof(Item));
  larger.insert(larger.end(), std::move_iterator(items.begin()), std::move_iterator(items.end()));
  items.swap(larger);
}

// Appends so many zeros in the same way, and returns the first.
template <class Item>
Item* grow_by(std::vector<Item>& items, std::size_t more) {
  reserve_more(items, more);
  items.resize(items.size() + more);
  return items.data() + (items.size() - more);
}

}  // namespace qstride::kernels::cpu
