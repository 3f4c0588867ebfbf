#include "query/filter/predicate.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_set.hpp>

#include "base/byte_lanes.hpp"
#include "query/filter/row_lists.hpp"

namespace freshet {
namespace {

class never_predicate final : public predicate {
public:
  explicit never_predicate(value_type type) : predicate(type, filter_cost::compare) {}

  truth judge(cell_view /*value*/) const override { return truth::no; }
  void keep(const column& /*values*/, row_list& picks, bool verdict) const override {
    if (verdict)
      picks.clear();
  }
  std::optional<truth> shared_verdict(const column_stats& /*stats*/) const override { return truth::no; }
};

class text_function_predicate final : public text_predicate {
public:
  explicit text_function_predicate(std::function<bool(std::string_view)> test) : test_(std::move(test)) {}

  truth judge_text(std::string_view text) const override { return truth_of(test_(text)); }

private:
  std::function<bool(std::string_view)> test_;
};

class cell_function_predicate final : public predicate {
public:
  cell_function_predicate(value_type type, std::function<bool(cell_view)> test)
      : predicate(type, filter_cost::call), test_(std::move(test)) {}

  truth judge(cell_view value) const override { return truth_of(test_(value)); }

private:
  std::function<bool(cell_view)> test_;
};

/// As `keep_rows_if`, for a list that has every row and a test that vectorises.
template <class Test>
void keep_of_all_if(row_list& rows, Test test) {
  const auto count = static_cast<uint32_t>(rows.size());
  byte_buffer verdicts;
  char* const passes = verdicts.extend(count);
  for (size_t row = 0; row < count; ++row)
    passes[row] = test(row) ? 1 : 0;
  std::fill_n(passes + count, sizeof(byte_lanes), 0);
  uint32_t* next = rows.data();
  for (uint32_t first = 0; first < count; first += sizeof(byte_lanes))
    for (uint32_t bits = lane_bits(load<byte_lanes>(passes + first) != 0); bits != 0; bits &= bits - 1)
      *next++ = first + static_cast<uint32_t>(std::countr_zero(bits));
  rows.resize(static_cast<size_t>(next - rows.data()));
}

/// Both kinds of number are tested by their sort keys, which is Java's order for doubles.
template <class Keys>
class number_predicate final : public predicate {
public:
  number_predicate(value_type type, Keys keys) : predicate(type, Keys::cost), keys_(std::move(keys)) {}

  truth judge(cell_view value) const override {
    const bool whole = type() == value_type::int64;
    return truth_of(keys_.contains(whole ? long_key(value.as_long()) : double_key(value.as_double())));
  }

  void keep(const column& values, row_list& picks, bool verdict) const override {
    const int64_t* longs = values.longs.data();
    const double* doubles = values.doubles.data();
    const auto keep_by = [&](auto key_of) {
      if constexpr (Keys::cost == filter_cost::compare)
        if (picks.size() == values.cells) {
          keep_of_all_if(picks,
                         [=, keys = keys_](size_t pick) { return keys.contains(key_of(pick)) == verdict; });
          return;
        }
      keep_rows_if(picks, [&](uint32_t pick) { return keys_.contains(key_of(pick)) == verdict; });
    };
    if (type() == value_type::int64)
      keep_by([=](size_t pick) { return long_key(longs[pick]); });
    else
      keep_by([=](size_t pick) { return double_key(doubles[pick]); });
  }

  std::optional<truth> shared_verdict(const column_stats& stats) const override {
    if (!keys_.any_between(stats.min, stats.max))
      return truth::no;
    return keys_.all_between(stats.min, stats.max) ? std::optional(truth::yes) : std::nullopt;
  }

private:
  Keys keys_;
};

struct key_range {
  static constexpr uint64_t cost = filter_cost::compare;

  uint64_t least = 0;
  uint64_t most = 0;

  bool contains(uint64_t key) const { return key - least <= most - least; }
  bool any_between(uint64_t min, uint64_t max) const { return least <= max && min <= most; }
  bool all_between(uint64_t min, uint64_t max) const { return least <= min && max <= most; }
};

struct key_ranges {
  static constexpr uint64_t cost = filter_cost::lookup;
  using ends = std::pair<uint64_t, uint64_t>;

  std::vector<ends> sorted;

  /// Whether the first range that reaches `reached` starts by `started`.
  bool spans(uint64_t reached, uint64_t started) const {
    const auto first = std::ranges::lower_bound(sorted, reached, {}, &ends::second);
    return first != sorted.end() && first->first <= started;
  }
  bool contains(uint64_t key) const { return spans(key, key); }
  bool any_between(uint64_t min, uint64_t max) const { return spans(min, max); }
  bool all_between(uint64_t min, uint64_t max) const { return spans(max, min); }
};

struct key_set {
  static constexpr uint64_t cost = filter_cost::lookup;

  boost::unordered_flat_set<uint64_t> hashed;
  std::vector<uint64_t> sorted;

  bool contains(uint64_t key) const { return hashed.contains(key); }
  bool any_between(uint64_t min, uint64_t max) const {
    const auto first = std::ranges::lower_bound(sorted, min);
    return first != sorted.end() && *first <= max;
  }
  bool all_between(uint64_t min, uint64_t max) const { return min == max && contains(min); }
};

class text_set_predicate final : public text_predicate {
public:
  /// The texts are sorted, and there is at least one.
  explicit text_set_predicate(std::vector<std::string> texts)
      : text_predicate(filter_cost::lookup),
        sorted_(std::move(texts)),
        hashed_(sorted_.begin(), sorted_.end()) {}

  truth judge_text(std::string_view text) const override { return truth_of(hashed_.contains(text)); }

  void keep(const column& values, row_list& picks, bool verdict) const override {
    const text_list& texts = values.texts;
    const std::string_view only = sorted_.front();
    if (sorted_.size() == 1)
      keep_rows_if(picks, [&](uint32_t pick) { return same_text(texts[pick], only) == verdict; });
    else
      keep_rows_if(picks, [&](uint32_t pick) { return hashed_.contains(texts[pick]) == verdict; });
  }

  std::optional<truth> shared_verdict(const column_stats& stats) const override {
    const auto first = std::ranges::lower_bound(sorted_, stats.min, {}, text_key);
    return first == sorted_.end() || text_key(*first) > stats.max ? std::optional(truth::no) : std::nullopt;
  }

  std::optional<std::span<const std::string>> true_texts() const override { return sorted_; }

private:
  /// Length alone is a branch that the processor cannot predict, so the first byte joins it.
  /// That byte may be read even of an empty stored text, since a column has padding.
  static bool same_text(std::string_view stored, std::string_view wanted) {
    const int head = wanted.empty() ? 0 : *stored.begin() ^ wanted.front();
    return ((stored.size() ^ wanted.size()) | static_cast<uint8_t>(head)) == 0 && stored == wanted;
  }

  std::vector<std::string> sorted_;
  boost::unordered_flat_set<std::string_view> hashed_;
};

template <class T>
void sort_distinct(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace

void predicate::keep(const column& values, row_list& picks, bool verdict) const {
  keep_rows_if(picks,
               [&](uint32_t pick) { return judge(cell_view(values.texts[pick])) == truth_of(verdict); });
}

void text_predicate::keep(const column& values, row_list& picks, bool verdict) const {
  keep_rows_if(picks, [&](uint32_t pick) { return judge_text(values.texts[pick]) == truth_of(verdict); });
}

predicate_ptr false_predicate(value_type type) {
  return std::make_shared<never_predicate>(type);
}

predicate_ptr texts_where(std::function<bool(std::string_view)> test) {
  return std::make_shared<text_function_predicate>(std::move(test));
}

predicate_ptr cells_where(value_type type, std::function<bool(cell_view)> test) {
  return std::make_shared<cell_function_predicate>(type, std::move(test));
}

predicate_ptr numbers_between(value_type type, uint64_t least, uint64_t most) {
  if (least > most)
    return false_predicate(type);
  return std::make_shared<number_predicate<key_range>>(type, key_range{.least = least, .most = most});
}

predicate_ptr numbers_within(value_type type, std::vector<std::pair<uint64_t, uint64_t>> ranges) {
  if (ranges.size() == 1)
    return numbers_between(type, ranges.front().first, ranges.front().second);
  return std::make_shared<number_predicate<key_ranges>>(type, key_ranges{.sorted = std::move(ranges)});
}

predicate_ptr numbers_among(value_type type, std::vector<uint64_t> keys) {
  if (keys.empty())
    return false_predicate(type);
  sort_distinct(keys);
  if (keys.back() - keys.front() == keys.size() - 1)
    return numbers_between(type, keys.front(), keys.back());
  boost::unordered_flat_set<uint64_t> hashed(keys.begin(), keys.end());
  return std::make_shared<number_predicate<key_set>>(
      type, key_set{.hashed = std::move(hashed), .sorted = std::move(keys)});
}

predicate_ptr texts_among(std::vector<std::string> texts) {
  if (texts.empty())
    return false_predicate(value_type::string);
  sort_distinct(texts);
  return std::make_shared<text_set_predicate>(std::move(texts));
}

}  // namespace freshet
