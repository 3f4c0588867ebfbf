#include "base/json.hpp"

#include <algorithm>
#include <array>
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

/// What stands for a byte in a string: one character or two, or else a size of zero.
struct byte_spelling {
  std::array<char, 2> text;
  uint16_t size;
};

constexpr auto byte_spellings = [] {
  constexpr std::string_view bytes = "\"\\\n\r\t\b\f";
  constexpr std::string_view letters = "\"\\nrtbf";
  std::array<byte_spelling, 256> spellings{};
  for (size_t byte = ' '; byte < spellings.size(); ++byte)
    spellings[byte] = {.text = {static_cast<char>(byte)}, .size = 1};
  for (size_t place = 0; place < bytes.size(); ++place)
    spellings[static_cast<uint8_t>(bytes[place])] = {.text = {'\\', letters[place]}, .size = 2};
  return spellings;
}();

constexpr size_t spelling_bytes_max = 6;

/// It has no branch on a quote, of which a document that is shown as text is full.
char* write_spelled(char* out, std::string_view text) {
  for (const char byte : text) {
    const byte_spelling& spelling = byte_spellings[static_cast<uint8_t>(byte)];
    std::memcpy(out, spelling.text.data(), spelling.text.size());
    out += spelling.size;
    if (spelling.size == 0) [[unlikely]]
      out = fmt::format_to(out, "\\u{:04X}", byte);
  }
  return out;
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
  out.push_back('"');
  for (; text.size() >= sizeof(byte_lanes); text.remove_prefix(sizeof(byte_lanes))) {
    const auto word = load<byte_lanes>(text.begin());
    if (json_special_bits(word) == 0)
      out.put(word);
    else
      out.end_at(write_spelled(out.room(sizeof word * spelling_bytes_max), text.substr(0, sizeof word)));
  }
  out.end_at(write_spelled(out.room(text.size() * spelling_bytes_max), text));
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
