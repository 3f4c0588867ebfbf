#include "base/time/iso.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>

#include "base/time/calendar.hpp"
#include "base/time/period.hpp"
#include "base/time/take.hpp"

namespace freshet {
namespace {

constexpr size_t iso_year_digits_max = 9;
constexpr size_t iso_fraction_digits_max = 9;

std::string iso_local_text(time_ms local, std::string_view offset) {
  const civil_time at = to_civil(local);
  // An export writes one for each row, and a format string with widths takes several times as long.
  std::string text;
  text.reserve(32);
  if (at.year < 0)
    text += '-';
  if (std::abs(at.year) > 9999)
    text += std::to_string(std::abs(at.year) / 10'000);
  std::array rest = std::to_array("0000-00-00T00:00:00.000");
  const auto fill = [&](size_t last, size_t digits, auto number) {
    for (auto left = static_cast<uint32_t>(number); digits > 0; --digits, left /= 10)
      rest[last--] = static_cast<char>('0' + (left % 10));
  };
  fill(3, 4, std::abs(at.year));
  fill(6, 2, at.month);
  fill(9, 2, at.day);
  fill(12, 2, at.hour);
  fill(15, 2, at.minute);
  fill(18, 2, at.second);
  fill(22, 3, at.millisecond);
  return std::move(text.append(rest.data(), rest.size() - 1).append(offset));
}

/// Zero, which no field of a date may be, if there is no digit.
int take_date_field(std::string_view& text, size_t digits_max) {
  return static_cast<int>(take_digits(text, 1, digits_max).value_or(0));
}

std::optional<time_ms> take_iso_date(std::string_view& text) {
  const int sign = take_sign(text);
  const auto digits = take_digits(text, 1, iso_year_digits_max);
  if (!digits)
    return std::nullopt;
  const int64_t year = sign * *digits;
  if (!take_char(text, '-'))
    return from_ordinal(year, 1);
  if (take_char(text, 'W') || take_char(text, 'w')) {
    const int week = take_date_field(text, 2);
    return from_week({.year = year, .number = week}, take_char(text, '-') ? take_date_field(text, 1) : 1);
  }
  if (leading_digits(text) == 3)
    return from_ordinal(year, take_date_field(text, 3));
  const int month = take_date_field(text, 2);
  return from_civil(
      {.year = year, .month = month, .day = take_char(text, '-') ? take_date_field(text, 2) : 1});
}

/// Milliseconds into the day. The last field given may have a fraction.
std::optional<int64_t> take_iso_clock(std::string_view& text) {
  int64_t clock = 0;
  int64_t whole = ms_per_day;
  for (const int64_t unit : {ms_per_hour, ms_per_minute, ms_per_second}) {
    const auto count = take_digits(text, 1, 2);
    if (!count || *count * unit >= whole)
      return std::nullopt;
    clock += *count * unit;
    whole = unit;
    if (unit == ms_per_second || !take_char(text, ':'))
      break;
  }
  if (!take_char(text, '.') && !take_char(text, ','))
    return clock;
  const auto fraction = take_fraction(text, iso_fraction_digits_max, whole);
  return fraction ? std::optional(clock + *fraction) : std::nullopt;
}

/// Eight bytes of text, checked and converted at once against a shape such as `00:00:00`.
class digit_word {
public:
  struct shape {
    consteval explicit shape(std::string_view text) {
      for (size_t index = 0; index < 8; ++index) {
        zeros |= static_cast<uint64_t>(text[index]) << (8 * index);
        headroom |= uint64_t{text[index] == '0' ? 0x7FU - 9 : 0x7FU} << (8 * index);
      }
    }

    uint64_t zeros = 0;
    /// What can be added to each byte without setting its top bit, if the byte fits the shape.
    uint64_t headroom = 0;
  };

  digit_word(const char* text, shape expected) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= expected.zeros;
    fits_ = ((word | (word + expected.headroom)) & 0x8080'8080'8080'8080U) == 0;
    pairs_ = (word * 10) + (word >> 8U);
  }

  bool fits() const { return fits_; }
  /// The two-digit number that starts at this byte.
  int pair(unsigned index) const { return static_cast<int>((pairs_ >> (8 * index)) & 0xFFU); }

private:
  uint64_t pairs_;
  bool fits_;
};

/// What follows the seconds: an optional fraction and an optional `Z`. Negative for anything else.
int64_t common_iso_tail_ms(std::string_view tail) {
  if (tail.ends_with('Z'))
    tail.remove_suffix(1);
  if (tail.empty())
    return 0;
  if (!take_char(tail, '.') || tail.empty() || tail.size() > iso_fraction_digits_max ||
      leading_digits(tail) != tail.size())
    return -1;
  const auto digit = [&](size_t index) { return index < tail.size() ? tail[index] - '0' : 0; };
  return (digit(0) * 100) + (digit(1) * 10) + digit(2);
}

std::optional<time_ms> interval_edge(std::string_view text, std::string_view other, int64_t direction) {
  if (!text.starts_with('P') && !text.starts_with('p'))
    return parse_iso(text);
  const auto length = parse_period(text);
  const auto from = parse_iso(other);
  return length && from ? length->add_to(*from, direction) : std::nullopt;
}

}  // namespace

std::string iso_text(time_ms time) {
  return iso_local_text(time, "Z");
}

std::string iso_text(time_ms time, const time_zone& zone) {
  const int64_t offset = zone.offset_at(time);
  return offset == 0 ? iso_text(time) : iso_local_text(zone.to_local(time), offset_text(offset));
}

std::string iso_text(interval span) {
  return fmt::format("{}/{}", iso_text(span.start), iso_text(span.end));
}

std::optional<time_ms> parse_iso(std::string_view text) {
  return parse_iso(text, {});
}

std::optional<time_ms> parse_iso(std::string_view text, const iso_options& options) {
  const auto date = take_iso_date(text);
  std::optional<int64_t> clock = 0;
  std::optional<int64_t> offset;
  if (take_char(text, 'T') || take_char(text, 't') || (options.space_separator && take_char(text, ' '))) {
    if (leading_digits(text) > 0)
      clock = take_iso_clock(text);
    offset = take_offset(text);
  }
  if (!date || !clock || !text.empty())
    return std::nullopt;
  return offset ? *date + *clock - *offset : options.zone.to_utc_strictly(*date + *clock);
}

std::optional<time_ms> parse_common_iso(std::string_view text) {
  constexpr size_t fixed_bytes = std::string_view("yyyy-MM-ddTHH:mm:ss").size();
  if (text.size() < fixed_bytes || (text[10] != 'T' && text[10] != ' '))
    return std::nullopt;
  const digit_word front(text.begin(), digit_word::shape("0000-00-"));
  const digit_word date(&text[2], digit_word::shape("00-00-00"));
  const digit_word clock(&text[11], digit_word::shape("00:00:00"));
  const int64_t millisecond = common_iso_tail_ms(text.substr(fixed_bytes));
  if (!front.fits() || !date.fits() || !clock.fits() || millisecond < 0)
    return std::nullopt;
  const int year = (front.pair(0) * 100) + date.pair(0);
  const int month = date.pair(3);
  const int day = date.pair(6);
  if (month < 1 || month > 12 || day < 1 || (day > 28 && day > days_in_month(year, month)) ||
      clock.pair(0) > 23 || clock.pair(3) > 59 || clock.pair(6) > 59)
    return std::nullopt;
  return (days_from_civil(year, month, day) * ms_per_day) + (clock.pair(0) * ms_per_hour) +
         (clock.pair(3) * ms_per_minute) + (clock.pair(6) * ms_per_second) + millisecond;
}

result<interval> parse_interval(std::string_view text) {
  const size_t slash = text.find('/');
  const std::string_view left = text.substr(0, slash);
  const std::string_view right = slash == std::string_view::npos ? "" : text.substr(slash + 1);
  const auto start = interval_edge(left, right, -1);
  const auto end = interval_edge(right, left, 1);
  if (!start || !end)
    return fail(errc::invalid_input,
                "'{}' is not an ISO 8601 interval; give one such as 2024-01-01/2024-02-01 or 2024-01-01/P1M",
                excerpt(text));
  if (*end < *start)
    return fail(errc::invalid_input, "the interval '{}' ends before it starts; put the earlier time first",
                excerpt(text));
  return interval{.start = *start, .end = *end};
}

std::vector<interval> condensed(std::vector<interval> spans) {
  std::erase_if(spans, [](interval span) { return span.empty(); });
  std::ranges::sort(spans);
  std::vector<interval> joined;
  for (const interval span : spans) {
    if (!joined.empty() && span.start <= joined.back().end)
      joined.back().end = std::max(joined.back().end, span.end);
    else
      joined.push_back(span);
  }
  return joined;
}

}  // namespace freshet
