#include "query/text/version_order.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/time/take.hpp"
#include "query/text/digit_runs.hpp"

namespace freshet {
namespace {

/// In rising order. The words up to `service_pack` are those that Maven knows.
enum class version_rank : uint8_t {
  alpha,
  beta,
  milestone,
  candidate,
  snapshot,
  release,
  service_pack,
  other_word,
  dash,  ///< Also stands between a digit and a letter.
  number,
};

struct version_part {
  version_rank rank = version_rank::number;
  std::string_view text;  ///< Empty for zero and for a known word.

  /// How it compares with the nothing that follows a shorter version.
  std::weak_ordering against_nothing() const {
    return rank >= version_rank::dash ? text <=> "" : rank <=> version_rank::release;
  }
};

version_part version_word(std::string_view word, bool before_digit) {
  using enum version_rank;
  using known_word = std::pair<std::string_view, version_rank>;
  static constexpr auto known = std::to_array<known_word>({{"alpha", alpha},
                                                           {"beta", beta},
                                                           {"milestone", milestone},
                                                           {"rc", candidate},
                                                           {"cr", candidate},
                                                           {"snapshot", snapshot},
                                                           {"ga", release},
                                                           {"final", release},
                                                           {"release", release},
                                                           {"sp", service_pack}});
  for (const auto& [name, rank] : known)
    if (word == name || (before_digit && rank <= milestone && word == name.substr(0, 1)))
      return {.rank = rank};
  return {.rank = other_word, .text = word};
}

/// Zeros and words for a release count for nothing before a dash and at the end.
std::vector<version_part> version_parts(std::string_view text) {
  std::vector<version_part> parts;
  const auto drop_idle_parts = [&](bool dashes_too) {
    while (!parts.empty() && parts.back().against_nothing() == 0 &&
           (dashes_too || parts.back().rank != version_rank::dash))
      parts.pop_back();
  };
  while (!text.empty()) {
    const bool digits = is_ascii_digit(text[0]);
    const auto* end = std::ranges::find_if(
        text, [&](char byte) { return byte == '.' || byte == '-' || is_ascii_digit(byte) != digits; });
    const std::string_view run(text.begin(), end);
    text.remove_prefix(run.size());
    if (digits || run.empty())
      parts.push_back({.text = without_leading_zeros(run)});
    else
      parts.push_back(version_word(run, !text.empty() && is_ascii_digit(text[0])));
    if (!text.starts_with('.')) {
      drop_idle_parts(false);
      parts.push_back({.rank = version_rank::dash});
    }
    text.remove_prefix(text.starts_with('.') || text.starts_with('-') ? 1 : 0);
  }
  drop_idle_parts(true);
  return parts;
}

std::weak_ordering compare_version_parts(const version_part& left, const version_part& right) {
  if (left.rank != right.rank)
    return left.rank <=> right.rank;
  return left.rank == version_rank::number ? compare_digit_runs(left.text, right.text)
                                           : left.text <=> right.text;
}

}  // namespace

std::weak_ordering compare_versions(const std::string& left, const std::string& right) {
  const auto first = version_parts(left);
  const auto second = version_parts(right);
  auto order = std::weak_ordering::equivalent;
  for (size_t index = 0; order == 0 && index < std::max(first.size(), second.size()); ++index) {
    if (index >= second.size())
      order = first[index].against_nothing();
    else if (index >= first.size())
      order = 0 <=> second[index].against_nothing();
    else
      order = compare_version_parts(first[index], second[index]);
  }
  return order;
}

// Each part follows a mark for how the rest compares with nothing, so that the end can stand between.
void append_version_key(byte_buffer& key, const std::string& text) {
  enum class rest_mark : uint8_t { below, nothing, above };
  const auto parts = version_parts(text);
  auto telling = parts.begin();
  for (auto part = parts.begin(); part != parts.end(); ++part) {
    telling = std::find_if(std::max(telling, part), parts.end() - 1,
                           [](const version_part& later) { return later.against_nothing() != 0; });
    key.put(telling->against_nothing() < 0 ? rest_mark::below : rest_mark::above);
    key.put(part->rank);
    if (part->rank == version_rank::number) {
      append_key_digits(key, part->text);
    } else {
      key.append(part->text);
      key.push_back(0);
    }
  }
  key.put(rest_mark::nothing);
}

}  // namespace freshet
