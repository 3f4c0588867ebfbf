#include "query/text/like_pattern.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <unicode/utf8.h>

#include "base/text.hpp"
#include "query/text/find_text.hpp"

namespace freshet {
namespace {

constexpr char like_wild = '\xff';
constexpr size_t like_rows = 256;
constexpr size_t like_no_match = std::string_view::npos;

/// The end of the character that has the byte at this place.
size_t like_character_end(std::string_view text, size_t place) {
  ++place;
  while (place < text.size() && U8_IS_TRAIL(text[place]))
    ++place;
  return place;
}

/// The pattern, cut at each `%`.
std::vector<std::string> like_stretches(std::string_view pattern, std::optional<std::string_view> escape) {
  std::vector<std::string> stretches(1);
  bool escaped = false;
  while (!pattern.empty()) {
    const std::string_view character = pattern.substr(0, like_character_end(pattern, 0));
    pattern.remove_prefix(character.size());
    const bool special = !escaped;
    escaped = special && character == escape;
    if (escaped)
      continue;
    if (special && character == "%")
      stretches.emplace_back();
    else
      stretches.back() += special && character == "_" ? std::string_view(&like_wild, 1) : character;
  }
  return stretches;
}

/// Takes a match off the start of the text.
bool take_like_head(std::string_view head, std::string_view& text) {
  for (const char byte : head) {
    if (text.empty() || (byte != like_wild && byte != text.front()))
      return false;
    text.remove_prefix(byte == like_wild ? like_character_end(text, 0) : 1);
  }
  return true;
}

bool take_like_tail(std::string_view tail, std::string_view& text) {
  for (const char byte : std::views::reverse(tail)) {
    while (byte == like_wild && !text.empty() && U8_IS_TRAIL(text.back()))
      text.remove_suffix(1);
    if (text.empty() || (byte != like_wild && byte != text.back()))
      return false;
    text.remove_suffix(1);
  }
  return true;
}

}  // namespace

result<like_pattern> like_pattern::compile(std::string_view pattern, std::optional<std::string_view> escape) {
  if (escape && like_character_end(*escape, 0) != escape->size())
    return fail(errc::invalid_input, R"(the escape "{}" must be one character)", excerpt(*escape));
  auto stretches = like_stretches(valid_utf8(pattern), escape);
  like_pattern made;
  made.head_.swap(stretches.front());
  if (stretches.size() > 1)
    made.tail_.emplace().swap(stretches.back());
  std::erase(stretches, "");
  TRY(made.add_middle(std::move(stretches)));
  return made;
}

result<> like_pattern::add_middle(std::vector<std::string> stretches) {
  std::string places;
  middle_.reserve(stretches.size());
  for (auto& bytes : stretches) {
    stretch& added = middle_.emplace_back(stretch{.bytes = std::move(bytes)});
    if (!added.bytes.contains(like_wild))
      continue;
    if (added.bytes.size() > wild_stretch_bytes_max)
      return fail(errc::over_limit, "a stretch between two % has a _ and {} bytes, past the limit of {}",
                  added.bytes.size(), wild_stretch_bytes_max);
    added.first_bit = places.size();
    places += added.bytes;
  }
  const size_t words = (places.size() + 63) / 64;
  fits_.resize(like_rows * words);
  for (size_t place = 0; place < places.size(); ++place)
    fits_[(static_cast<uint8_t>(places[place]) * words) + (place / 64)] |= uint64_t{1} << (place % 64);
  return {};
}

// A bit of the state is set while the stretch, up to that place, matches what was just read.
// A `_` takes the first byte of a character, and then stays set for its other bytes.
size_t like_pattern::find_wild(const stretch& wanted, std::string_view text) const {
  const size_t row_words = fits_.size() / like_rows;
  const size_t first_word = *wanted.first_bit / 64;
  const size_t last_bit = (*wanted.first_bit % 64) + wanted.bytes.size() - 1;
  const auto row = [&](char byte) { return &fits_[(static_cast<uint8_t>(byte) * row_words) + first_word]; };
  const uint64_t* const wild = row(like_wild);
  std::array<uint64_t, (wild_stretch_bytes_max / 64) + 1> state{};
  for (size_t place = 0; place < text.size(); ++place) {
    const uint64_t* const fits = row(text[place]);
    const bool inside = U8_IS_TRAIL(text[place]);
    uint64_t carry = uint64_t{1} << (*wanted.first_bit % 64);
    for (size_t word = 0; word <= last_bit / 64; ++word) {
      const uint64_t moved = (state[word] << 1) | carry;
      carry = state[word] >> 63;
      state[word] = (moved & fits[word]) | ((inside ? state[word] : moved) & wild[word]);
    }
    if (((state[last_bit / 64] >> (last_bit % 64)) & 1) != 0)
      return like_character_end(text, place);
  }
  return like_no_match;
}

bool like_pattern::matches(std::string_view text) const {
  if (!take_like_head(head_, text))
    return false;
  if (!tail_)
    return text.empty();
  if (!take_like_tail(*tail_, text))
    return false;
  for (const stretch& wanted : middle_) {
    const size_t found = wanted.first_bit ? find_wild(wanted, text) : find_text(text, wanted.bytes);
    if (found == like_no_match)
      return false;
    text.remove_prefix(wanted.first_bit ? found : found + wanted.bytes.size());
  }
  return true;
}

std::string_view like_pattern::prefix() const {
  return std::string_view(head_).substr(0, head_.find(like_wild));
}

std::string_view like_pattern::longest_part() const {
  std::string_view longest;
  for (const stretch& one : middle_)
    for (const auto part : std::views::split(one.bytes, like_wild))
      if (part.size() > longest.size())
        longest = std::string_view(part);
  return longest;
}

}  // namespace freshet
