#include "base/json.hpp"

#include <algorithm>
#include <cmath>

#include "base/byte_lanes.hpp"
#include "base/numbers.hpp"

namespace freshet {
namespace {

constexpr bool is_escaped(char byte) {
  return static_cast<unsigned char>(byte) < 0x20 || byte == '"' || byte == '\\';
}

template <class Real>
void append_real(byte_buffer& out, Real value, char* (*write)(char*, Real)) {
  const bool quoted = !std::isfinite(value);
  char* end = out.room(number_bytes_max);
  if (quoted)
    *end++ = '"';
  end = write(end, value);
  if (quoted)
    *end++ = '"';
  out.end_at(end);
}

void append_escape(byte_buffer& out, char byte) {
  constexpr std::string_view bytes = "\"\\\n\r\t\b\f";
  constexpr std::string_view letters = "\"\\nrtbf";
  out.push_back('\\');
  if (const size_t found = bytes.find(byte); found != std::string_view::npos)
    out.push_back(letters[found]);
  else
    out.append(fmt::format("u{:04X}", byte));
}

}  // namespace

result<json::value> parse_json(std::string_view text) {
  json::parse_options options;
  options.max_depth = json_depth_max;
  options.numbers = json::number_precision::precise;
  json::parser parser({}, options);
  boost::system::error_code problem;
  const std::string_view read = text.substr(0, parser.write(text, problem));
  if (!problem)
    return parser.release();
  if (problem == json::error::too_deep)
    return fail(errc::over_limit, "the JSON nests deeper than the limit of {} levels", json_depth_max);
  return fail(errc::malformed, "not valid JSON at line {}, column {}: {}", std::ranges::count(read, '\n') + 1,
              read.size() - (read.rfind('\n') + 1) + 1, problem.message());
}

bool needs_json_escapes(std::string_view text) {
  unsigned char found = 0;  // No early exit, so that the loop is vectorised.
  for (const char byte : text)
    found |= static_cast<unsigned char>(is_escaped(byte));
  return found != 0;
}

void append_json_string(byte_buffer& out, std::string_view text) {
  // It is the copy that is searched, since that has padding.
  out.push_back('"');
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, sizeof(byte_lanes));
    char* const copy = out.room(piece.size());
    std::ranges::copy(piece, copy);
    const size_t plain =
        std::min<size_t>(piece.size(), std::countr_zero(json_special_bits(load<byte_lanes>(copy))));
    out.end_at(copy + plain);
    if (plain < piece.size())
      append_escape(out, piece[plain]);
    text.remove_prefix(std::min(plain + 1, piece.size()));
  }
  out.push_back('"');
}

void append_json_double(byte_buffer& out, double value) {
  append_real(out, value, write_double);
}

void append_json_float(byte_buffer& out, float value) {
  append_real(out, value, write_float);
}

void append_json(byte_buffer& out, const json::value& value) {
  std::string_view separator;
  if (const auto* text = value.if_string()) {
    append_json_string(out, *text);
  } else if (const auto* real = value.if_double()) {
    append_json_double(out, *real);
  } else if (const auto* array = value.if_array()) {
    out.push_back('[');
    for (const auto& element : *array) {
      out.append(std::exchange(separator, ","));
      append_json(out, element);
    }
    out.push_back(']');
  } else if (const auto* object = value.if_object()) {
    out.push_back('{');
    for (const auto& member : *object) {
      out.append(std::exchange(separator, ","));
      append_json_string(out, member.key());
      out.push_back(':');
      append_json(out, member.value());
    }
    out.push_back('}');
  } else {
    out.append(json::serialize(value));
  }
}

std::string json_text(const json::value& value) {
  byte_buffer out;
  append_json(out, value);
  return std::string(out.view());
}

std::string pretty_json_text(const json::value& value) {
  byte_buffer out;
  json_indenter().append(out, json_text(value));
  return std::string(out.view());
}

void json_indenter::append(byte_buffer& out, std::string_view compact) {
  const auto new_line = [&] {
    out.push_back('\n');
    std::fill_n(out.extend(2 * depth_), 2 * depth_, ' ');
  };
  for (const char byte : compact) {
    if (in_string_) {
      out.push_back(byte);
      in_string_ = escaped_ || byte != '"';
      escaped_ = !escaped_ && byte == '\\';
      continue;
    }
    const bool closes = byte == ']' || byte == '}';
    depth_ -= size_t{closes};
    if (closes != just_opened_)
      new_line();
    out.push_back(byte);
    just_opened_ = byte == '[' || byte == '{';
    depth_ += size_t{just_opened_};
    in_string_ = byte == '"';
    if (byte == ',')
      new_line();
    else if (byte == ':')
      out.push_back(' ');
  }
}

}  // namespace freshet
