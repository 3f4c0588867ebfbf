#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace freshet {

/// How many bytes must be added, dropped or replaced. Its time is the product of the lengths.
inline size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> costs(to.size() + 1);
  std::ranges::iota(costs, size_t{0});
  for (const char letter : from) {
    size_t diagonal = costs[0]++;
    for (size_t place = 1; place < costs.size(); ++place) {
      const size_t replaced = diagonal + (letter == to[place - 1] ? 0 : 1);
      diagonal = std::exchange(costs[place], std::min({replaced, costs[place] + 1, costs[place - 1] + 1}));
    }
  }
  return costs.back();
}

/// For "did you mean": the first of the names that are most like this one, whatever their letter case.
/// There must be some.
template <class Known, class NameOf = std::identity>
std::string_view nearest_name(std::string_view name, const Known& known, NameOf name_of = {}) {
  constexpr size_t compared_bytes_max = 64;
  const auto compared = [](std::string_view text) { return ascii_lower(text.substr(0, compared_bytes_max)); };
  const std::string wanted = compared(name);
  const auto distance = [&](const auto& one) {
    return edit_distance(wanted, compared(std::invoke(name_of, one)));
  };
  return std::invoke(name_of, *std::ranges::min_element(known, {}, distance));
}

}  // namespace freshet
