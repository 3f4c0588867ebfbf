#include "query/sql/parse/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "base/text.hpp"
#include "base/time/take.hpp"
#include "query/sql/parse/parser.hpp"
#include "query/text/unicode.hpp"

namespace freshet::sql {
namespace {

constexpr std::array<std::string_view, 6> two_letter_symbols{"<>", "!=", "<=", ">=", "||", "=>"};
constexpr std::string_view one_letter_symbols = "()[]{},.;:?=<>+-*/%";
/// They change nothing, as all text is Unicode.
constexpr std::array<std::string_view, 4> character_set_prefixes{"N", "_UTF8", "_UTF16", "_LATIN1"};
constexpr UChar32 byte_order_mark = 0xFEFF;

/// Resolves the escapes of `U&'…'`: `\XXXX`, `\+XXXXXX` and a doubled mark.
std::optional<std::string> without_unicode_escapes(std::string_view text, char mark) {
  icu::UnicodeString units;
  while (!text.empty()) {
    auto point = static_cast<UChar32>(take_code_point(text));
    if (point == mark && text.starts_with(mark)) {
      text.remove_prefix(1);
    } else if (point == mark) {
      const bool wide = text.starts_with('+');
      const size_t width = wide ? 6 : 4;
      const std::string_view digits = text.substr(wide ? 1 : 0, width);
      uint32_t number = 0;
      if (std::from_chars(digits.begin(), digits.end(), number, 16).ptr != digits.end() ||
          digits.size() != width || number > UCHAR_MAX_VALUE)
        return std::nullopt;
      point = static_cast<UChar32>(number);
      text = {digits.end(), text.end()};
    }
    units.append(point);
  }
  for (int32_t place = 0; place < units.length(); ++place)
    if (U_IS_SURROGATE(units.char32At(place)))
      return std::nullopt;
  std::string bytes;
  units.toUTF8String(bytes);
  return bytes;
}

class statement_splitter {
public:
  explicit statement_splitter(std::string_view text) : rest_(text) {}

  result<std::vector<lexeme>> all() {
    std::vector<lexeme> found;
    TRY(skip_gap());
    while (!rest_.empty()) {
      if (found.size() == statement_tokens_max)
        return fail(errc::over_limit,
                    "the statement passes the limit of {} words and symbols: send a long list as one ARRAY "
                    "parameter",
                    statement_tokens_max);
      const text_span start = here();
      const char* const first = rest_.begin();
      TRY_SET(lexeme one, take());
      one.written = {first, rest_.begin()};
      one.span = start.through(last_);
      found.push_back(std::move(one));
      TRY(skip_gap());
    }
    found.push_back({.span = found.empty() ? here() : found.back().span});
    return found;
  }

private:
  text_span here() const { return {line_, column_, line_, column_}; }
  char ahead(size_t count) const { return count < rest_.size() ? rest_[count] : '\0'; }

  UChar32 front() const {
    std::string_view copy = rest_;
    return ahead(0) >= 0 && ahead(0) < 127 ? ahead(0) : static_cast<UChar32>(take_code_point(copy));
  }

  std::string_view pass(size_t bytes) {
    const std::string_view passed = rest_.substr(0, bytes);
    for (size_t place = 0; place < passed.size(); ++place) {
      if (U8_IS_TRAIL(passed[place]))
        continue;
      last_ = here();
      const bool breaks = passed[place] == '\n' || (passed[place] == '\r' && ahead(place + 1) != '\n');
      line_ += breaks ? 1 : 0;
      column_ = breaks ? 1 : column_ + 1;
    }
    rest_.remove_prefix(passed.size());
    return passed;
  }

  template <class Test>
  void pass_while(const Test& test) {
    while (!rest_.empty() && test(front()))
      pass(U8_LENGTH(front()));
  }

  void skip_spaces() {
    pass_while([](UChar32 point) { return u_isUWhiteSpace(point) || point == byte_order_mark; });
  }

  result<> skip_gap() {
    for (skip_spaces();; skip_spaces()) {
      if (rest_.starts_with("--") || rest_.starts_with("//")) {
        pass(rest_.find_first_of("\r\n"));
      } else if (rest_.starts_with("/*")) {
        const size_t close = rest_.find("*/", 2);
        if (close == std::string_view::npos)
          return fail_at(here(), "this comment is never closed: end it with */");
        pass(close + 2);
      } else {
        return {};
      }
    }
  }

  result<lexeme> take() {
    const char first = ahead(0);
    if ((first == 'U' || first == 'u') && ahead(1) == '&' && (ahead(2) == '\'' || ahead(2) == '"'))
      return take_escaped();
    if ((first == 'X' || first == 'x') && ahead(1) == '\'')
      return fail_at(here(), "binary literals are not supported: use text");
    for (const std::string_view prefix : character_set_prefixes)
      if (ahead(prefix.size()) == '\'' && equals_ignoring_case(rest_.substr(0, prefix.size()), prefix))
        pass(prefix.size());
    if (ahead(0) == '\'' || ahead(0) == '"')
      return take_quoted();
    if (is_ascii_digit(first) || (first == '.' && is_ascii_digit(ahead(1))))
      return take_number();
    if (first == '_' || first == '$' || u_isIDStart(front()))
      return take_word();
    if (const auto pair = rest_.substr(0, 2); std::ranges::contains(two_letter_symbols, pair))
      return lexeme{.kind = lexeme_kind::symbol, .text = std::string(pass(2))};
    if (one_letter_symbols.contains(first))
      return lexeme{.kind = lexeme_kind::symbol, .text = std::string(pass(1))};
    return fail_at(here(), "the character [{}] has no meaning here: put a name in \"…\" and text in '…'",
                   rest_.substr(0, U8_LENGTH(front())));
  }

  lexeme take_word() {
    const char* const first = rest_.begin();
    pass_while([](UChar32 point) { return point == '$' || (u_isIDPart(point) && !u_isIDIgnorable(point)); });
    return {.kind = lexeme_kind::word, .text = ascii_upper({first, rest_.begin()})};
  }

  lexeme take_number() {
    size_t size = 0;
    const auto digits = [&] {
      while (is_ascii_digit(ahead(size)))
        ++size;
    };
    lexeme_kind kind = lexeme_kind::integer;
    digits();
    if (ahead(size) == '.') {
      kind = lexeme_kind::decimal;
      ++size;
      digits();
    }
    const size_t sign = ahead(size + 1) == '+' || ahead(size + 1) == '-' ? 1 : 0;
    if ((ahead(size) == 'e' || ahead(size) == 'E') && is_ascii_digit(ahead(size + 1 + sign))) {
      kind = lexeme_kind::floating;
      size += 1 + sign;
      digits();
    }
    return {.kind = kind, .text = std::string(pass(size))};
  }

  result<lexeme> take_quoted() {
    const text_span start = here();
    const char quote = ahead(0);
    lexeme made{.kind = quote == '"' ? lexeme_kind::quoted_name : lexeme_kind::string};
    while (true) {
      const size_t close = rest_.find(quote, 1);
      if (close == std::string_view::npos)
        return fail_at(start, "this {0} is never closed: end it with {1}, and write {1}{1} for one inside",
                       quote == '"' ? "name" : "text", quote);
      made.text += pass(close + 1).substr(1, close - 1);
      if (ahead(0) != quote)
        break;
      made.text += quote;
    }
    if (quote == '"' && made.text.empty())
      return fail_at(start.through(last_), "a name cannot be empty: write '' for empty text");
    return made;
  }

  result<lexeme> take_escaped() {
    constexpr std::string_view keyword = "UESCAPE";
    const text_span start = here();
    pass(2);
    TRY_SET(lexeme made, take_quoted());
    char mark = '\\';
    statement_splitter further = *this;
    further.skip_spaces();
    if (equals_ignoring_case(further.rest_.substr(0, keyword.size()), keyword)) {
      further.pass(keyword.size());
      further.skip_spaces();
      mark = further.ahead(1);
      if (further.ahead(0) != '\'' || further.ahead(2) != '\'')
        return fail_at(further.here(), "UESCAPE takes one ASCII character in quotes, such as '!'");
      further.pass(3);
      *this = further;
    }
    auto plain = without_unicode_escapes(made.text, mark);
    if (!plain)
      return fail_at(start.through(last_),
                     "[{0}] has an escape that is no character: write {1}XXXX or {1}+XXXXXX in hexadecimal",
                     excerpt(made.text), mark);
    made.text = *std::move(plain);
    return made;
  }

  std::string_view rest_;
  uint32_t line_ = 1;
  uint32_t column_ = 1;
  text_span last_;  ///< The character that was passed last.
};

}  // namespace

result<std::vector<lexeme>> split_statement(std::string_view text) {
  if (text.size() > statement_bytes_max)
    return fail(errc::over_limit, "the statement has {} bytes, which passes the limit of {} MiB", text.size(),
                statement_bytes_max >> 20U);
  if (valid_utf8(text) != text)
    return fail(errc::invalid_input, "the statement is not UTF-8: send it in that encoding");
  return statement_splitter(text).all();
}

}  // namespace freshet::sql
