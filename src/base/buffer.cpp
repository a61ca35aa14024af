#include "daftar/base/buffer.h"

#include <malloc.h>

#include "daftar/base/memory_budget.h"
#include "slab_pool.h"

namespace daftar {
namespace {

// Never destroyed, since a buffer may outlive main.
SlabPool& pool() {
  static auto* const instance = new SlabPool;
  return *instance;
}

}  // namespace

Buffer::Buffer(std::size_t at_least) : capacity_(SlabPool::piece_size_for(at_least)) {
  const SlabPool::Piece piece = pool().take(capacity_);
  memory_ = std::shared_ptr<char>(piece.memory, [piece](char*) { pool().give_back(piece); });
}

void Buffer::release_spares() {
  pool().release_empty_slabs();
  malloc_trim(0);
}

void limit_spare_buffers(std::size_t bytes) { pool().limit_empty_slabs(bytes); }

std::size_t Frame::size() const {
  std::size_t total = bytes.size();
  for (const Splice& splice : splices) total += splice.slice.bytes.size();
  return total;
}

void Frame::append_parts_to(std::vector<ByteView>& parts) const {
  const ByteView own = bytes;
  std::size_t done = 0;
  for (const Splice& splice : splices) {
    if (splice.at > done) parts.push_back(own.substr(done, splice.at - done));
    parts.push_back(splice.slice.bytes);
    done = splice.at;
  }
  if (done < own.size()) parts.push_back(own.substr(done));
}

Bytes Frame::flatten() const {
  std::vector<ByteView> parts;
  append_parts_to(parts);
  Bytes whole;
  whole.reserve(size());
  for (const ByteView part : parts) whole.append(part);
  return whole;
}

}  // namespace daftar
