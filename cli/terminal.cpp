#include "cli/terminal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <unicode/uchar.h>
#include <unicode/unistr.h>

namespace freshet::cli {
namespace {

result<> output_failure() {
  return fail(errc::io, "cannot write the rows: {}", std::generic_category().message(errno));
}

template <class Visit>
void each_character(std::string_view text, Visit visit) {
  const auto units = icu::UnicodeString::fromUTF8(text);
  for (int32_t at = 0; at < units.length(); at = units.moveIndex32(at, 1))
    visit(units.char32At(at));
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
}

}  // namespace

size_t terminal_width(std::string_view text) {
  if (is_plain_ascii(text))
    return text.size();
  size_t width = 0;
  each_character(text, [&](UChar32 character) {
    const int32_t east_asian = u_getIntPropertyValue(character, UCHAR_EAST_ASIAN_WIDTH);
    if ((U_GET_GC_MASK(character) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) == 0)
      width += east_asian == U_EA_WIDE || east_asian == U_EA_FULLWIDTH ? 2 : 1;
  });
  return width;
}

result<> print_bytes(std::string_view bytes) {
  return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() ? result<>() : output_failure();
}

result<> flush_printed() {
  return std::fflush(stdout) == 0 ? result<>() : output_failure();
}

std::string terminal_text(std::string_view text) {
  if (is_plain_ascii(text))
    return std::string(text);
  std::string shown;
  each_character(text, [&](UChar32 character) {
    if (character == '\n')
      shown += R"(\n)";
    else if (character == '\r')
      shown += R"(\r)";
    else if (character == '\t')
      shown += R"(\t)";
    else if ((U_GET_GC_MASK(character) & (U_GC_CC_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK)) != 0 ||
             u_hasBinaryProperty(character, UCHAR_BIDI_CONTROL) != 0)
      shown += fmt::format(R"(\u{:04x})", character);
    else
      icu::UnicodeString(character).toUTF8String(shown);
  });
  return shown;
}

error safe_to_print(error problem) {
  problem.message = terminal_text(problem.message);
  return problem;
}

std::string progress_bar(double done, double total) {
  constexpr int cells = 30;
  const double share = total > 0 ? std::clamp(done / total, 0.0, 1.0) : 0;
  return fmt::format("[{:<{}}] {:3.0f}%", std::string(static_cast<size_t>(share * cells), '#'), cells,
                     share * 100);
}

}  // namespace freshet::cli
