#include "query/text/find_text.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/byte_buffer.hpp"
#include "base/byte_lanes.hpp"

namespace freshet {

// `memmem` takes the last few bytes, and all the rest once false starts have cost more than the search.
size_t find_text(std::string_view text, std::string_view part) {
  if (part.empty())
    return 0;
  if (part.size() > text.size())
    return std::string_view::npos;
  size_t from = 0;
  size_t compared = 0;
  const auto same = [&](size_t place) {
    return load<byte_lanes>(&text[from + place]) == static_cast<uint8_t>(part[place]);
  };
  // Three of the part's bytes must fit before the rest is compared.
  for (; from + part.size() + sizeof(byte_lanes) <= text.size(); from += sizeof(byte_lanes)) {
    uint32_t fitting = lane_bits(same(0) & same(part.size() / 2) & same(part.size() - 1));
    if (fitting == 0) [[likely]]
      continue;
    if (compared > 4 * from)
      break;
    for (; fitting != 0; fitting &= fitting - 1) {
      const size_t place = from + std::countr_zero(fitting);
      if (text.substr(place, part.size()) == part)
        return place;
      compared += part.size();
    }
  }
  const void* const found = memmem(&text[from], text.size() - from, part.data(), part.size());
  return found != nullptr ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

}  // namespace freshet
