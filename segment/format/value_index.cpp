#include "segment/format/value_index.hpp"

#include <algorithm>
#include <bit>

#include <boost/sort/spreadsort/integer_sort.hpp>
#include <roaring/roaring.hh>

#include "base/checksum.hpp"
#include "segment/format/byte_reader.hpp"

namespace freshet {
namespace {

constexpr size_t entries_a_part = 4096;

/// How a key's bits are used. It starts the index's head.
struct key_shape {
  uint8_t hash_bits = 0;
  uint8_t block_bits = 0;
  uint8_t part_bits = 0;  ///< The first of the hash's bits.
  uint8_t unused = 0;

  uint32_t first_key(uint32_t hash) const { return hash >> (32 - hash_bits) << block_bits; }
  size_t part_of(uint32_t hash) const { return uint64_t{hash} >> (32 - part_bits); }
  bool valid() const { return hash_bits > 0 && hash_bits + block_bits <= 32 && part_bits <= hash_bits; }
};

uint32_t value_hash(std::string_view text) {
  return static_cast<uint32_t>(checksum(text));
}

std::string serialised(row_list keys) {
  boost::sort::spreadsort::integer_sort(keys.begin(), keys.end());
  roaring::Roaring bitmap(keys.size(), keys.data());
  bitmap.runOptimize();
  std::string bytes(bitmap.getSizeInBytes(), '\0');
  bitmap.write(bytes.data());
  return bytes;
}

result<roaring::Roaring> read_bitmap(const extent& where, const extent_reader& read) {
  TRY_SET(const byte_buffer bytes, read(where));
  auto* const bitmap = roaring::api::roaring_bitmap_portable_deserialize_safe(bytes.data(), bytes.size());
  if (bitmap == nullptr)
    return fail(errc::damaged, "a bitmap cannot be read");
  return roaring::Roaring(bitmap);
}

struct index_head {
  key_shape shape;
  std::vector<extent> parts;
};

result<index_head> read_index_head(const extent& head, const extent_reader& read) {
  TRY_SET(const byte_buffer head_bytes, read(head));
  byte_reader in(head_bytes.view());
  const auto shape = in.get<key_shape>();
  std::vector<extent> parts;
  while (in.has_more())
    parts.push_back(in.get<extent>());
  if (in.failed() || !shape.valid() || parts.size() != (size_t{1} << shape.part_bits) + 1)
    return fail(errc::damaged, "an index's head is impossible");
  return index_head{.shape = shape, .parts = std::move(parts)};
}

}  // namespace

void value_index_builder::add(uint32_t block, const text_list& dictionary) {
  for (uint32_t id = 0; id < dictionary.size(); ++id)
    hashes_.push_back(value_hash(dictionary[id]));
  blocks_.emplace_back(block, hashes_.size());
}

result<extent> value_index_builder::write(const extent_writer& append) const {
  if (hashes_.empty())
    return extent{};
  // With twice as many hashes as entries, a look-up names under one block too many, on average.
  const int block_bits = std::bit_width(blocks_.back().first);
  const int hash_bits = std::min(std::max(std::bit_width(hashes_.size()) + 1, 8), 32 - block_bits);
  const key_shape shape{.hash_bits = static_cast<uint8_t>(hash_bits),
                        .block_bits = static_cast<uint8_t>(block_bits),
                        .part_bits = static_cast<uint8_t>(
                            std::min(std::bit_width(hashes_.size() / entries_a_part), hash_bits))};

  std::vector<row_list> parts(size_t{1} << shape.part_bits);
  size_t next = 0;
  for (const auto& [block, end] : blocks_)
    for (; next < end; ++next)
      parts[shape.part_of(hashes_[next])].push_back(shape.first_key(hashes_[next]) | block);
  parts.push_back(unindexed_);

  byte_buffer head;
  head.put(shape);
  for (auto& keys : parts) {
    TRY_SET(const extent where, append(serialised(std::move(keys))));
    head.put(where);
  }
  return append(head.view());
}

result<row_list> look_up_values(const extent& head, std::span<const std::string> texts,
                                const extent_reader& read) {
  TRY_SET(const index_head whole, read_index_head(head, read));
  const auto& [shape, parts] = whole;

  row_list hashes(texts.size());
  std::ranges::transform(texts, hashes.begin(), value_hash);
  std::ranges::sort(hashes);

  TRY_SET(roaring::Roaring found, read_bitmap(parts.back(), read));
  roaring::Roaring keys;
  size_t loaded = parts.size();
  for (const uint32_t hash : hashes) {
    if (std::exchange(loaded, shape.part_of(hash)) != shape.part_of(hash)) {
      TRY_SET(keys, read_bitmap(parts[loaded], read));
    }
    const uint32_t first = shape.first_key(hash);
    auto key = keys.begin();
    for (key.move_equalorlarger(first); key != keys.end() && (*key - first) >> shape.block_bits == 0; ++key)
      found.add(*key - first);
  }
  row_list blocks(found.cardinality());
  found.toUint32Array(blocks.data());
  return blocks;
}

result<> verify_value_index(const extent& head, const extent_reader& read) {
  TRY_SET(const index_head whole, read_index_head(head, read));
  for (const extent& part : whole.parts)
    TRY(read_bitmap(part, read));
  return {};
}

}  // namespace freshet
