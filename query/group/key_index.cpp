#include "query/group/key_index.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace freshet {
namespace {

constexpr size_t keys_at_once = 256;
/// A key of up to this size is hashed and compared as four words, with no branch on its size.
constexpr size_t short_key_bytes = 32;

using short_key [[gnu::vector_size(short_key_bytes)]] = uint64_t;
using key_secret = std::array<uint64_t, XXH3_SECRET_DEFAULT_SIZE / sizeof(uint64_t)>;

const key_secret& process_key_secret() {
  static const key_secret secret = [] {
    std::random_device source;
    key_secret drawn{};
    std::ranges::generate(drawn, [&] { return std::uniform_int_distribution<uint64_t>()(source); });
    return drawn;
  }();
  return secret;
}

/// The key, filled up with zeros. It must be padded, as in a `byte_buffer`.
void load_short_key(std::string_view key, short_key& words) {
  static constexpr std::array<uint64_t, 8> ones_then_zeros{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  short_key mask;
  std::memcpy(&mask, reinterpret_cast<const char*>(ones_then_zeros.data()) + short_key_bytes - key.size(),
              sizeof mask);
  std::memcpy(&words, key.begin(), sizeof words);
  words &= mask;
}

uint64_t folded_product(uint64_t left, uint64_t right) {
  const auto product = static_cast<__uint128_t>(left) * right;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64U);
}

uint32_t hash_of_key(std::string_view key, const key_secret& secret) {
  if (key.size() > short_key_bytes)
    return static_cast<uint32_t>(
        XXH3_64bits_withSecret(key.data(), key.size(), secret.data(), sizeof secret));
  short_key words;
  load_short_key(key, words);
  const uint64_t front = folded_product(words[0] ^ secret[0], words[1] ^ secret[1]);
  const uint64_t back = folded_product(words[2] ^ secret[2], words[3] ^ secret[3]);
  return static_cast<uint32_t>(folded_product(front ^ secret[4], back + key.size()));
}

[[gnu::always_inline]] inline bool same_keys(std::string_view left, std::string_view right) {
  if (left.size() != right.size() || left.size() > short_key_bytes)
    return left == right;
  short_key one;
  short_key other;
  load_short_key(left, one);
  load_short_key(right, other);
  one ^= other;
  return (one[0] | one[1] | one[2] | one[3]) == 0;
}

}  // namespace

size_t key_index::memory_bytes() const {
  return (slots_.capacity() * sizeof(slot)) + (keys_.starts.capacity() * sizeof(uint32_t)) +
         keys_.bytes.capacity();
}

void key_index::intern(const text_list& keys, uint32_t first, std::span<uint32_t> numbers) {
  for (uint32_t done = 0; done < numbers.size(); done += keys_at_once) {
    const size_t count = std::min(keys_at_once, numbers.size() - done);
    make_room(count);
    intern_some(keys, first + done, numbers.subspan(done, count));
  }
}

void key_index::make_room(size_t more) {
  const size_t wanted = (keys_.size() + more) * 2;
  if (wanted <= slots_.size())
    return;
  raw_vector<slot> grown(std::bit_ceil(wanted), {.hash = 0, .number = vacant});
  const size_t mask = grown.size() - 1;
  // The taken slots are first moved together, since whether one is taken cannot be predicted.
  size_t taken = 0;
  for (const slot old : slots_) {
    slots_[taken] = old;
    taken += old.number != vacant ? 1 : 0;
  }
  for (const slot old : std::span(slots_).first(taken)) {
    size_t place = old.hash & mask;
    while (grown[place].number != vacant)
      place = (place + 1) & mask;
    grown[place] = old;
  }
  slots_ = std::move(grown);
}

void key_index::intern_some(const text_list& keys, uint32_t first, std::span<uint32_t> numbers) {
  const key_secret& secret = process_key_secret();
  slot* const slots = slots_.data();
  const size_t mask = slots_.size() - 1;
  const uint32_t known = keys_.size();
  std::array<uint32_t, keys_at_once> hashes;
  // Each loop fetches what the next one reads.
  for (size_t index = 0; index < numbers.size(); ++index) {
    hashes[index] = hash_of_key(keys[first + index], secret);
    __builtin_prefetch(&slots[hashes[index] & mask]);
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    // A key is nearly always in its own slot or the next. Which, cannot be predicted.
    const size_t own = hashes[index] & mask;
    const slot likely = slots[(own + (slots[own].hash != hashes[index] ? 1 : 0)) & mask];
    numbers[index] = likely.hash == hashes[index] ? std::min(likely.number, known) : known;
    __builtin_prefetch(&keys_.starts[numbers[index]]);
  }
  for (size_t index = 0; known > 0 && index < numbers.size(); ++index) {
    const char* const likely = keys_.bytes.data() + keys_.starts[numbers[index]];
    __builtin_prefetch(likely);
    __builtin_prefetch(likely + short_key_bytes - 1);
  }
  for (size_t index = 0; index < numbers.size(); ++index) {
    const std::string_view key = keys[first + index];
    if (numbers[index] < known && same_keys(keys_[numbers[index]], key)) [[likely]]
      continue;
    const uint32_t hash = hashes[index];
    size_t place = hash & mask;
    while (slots[place].number != vacant &&
           (slots[place].hash != hash || !same_keys(keys_[slots[place].number], key)))
      place = (place + 1) & mask;
    if (slots[place].number == vacant) {
      slots[place] = {.hash = hash, .number = keys_.size()};
      keys_.push_back_padded(key);
    }
    numbers[index] = slots[place].number;
  }
}

}  // namespace freshet
