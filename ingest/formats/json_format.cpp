#include <algorithm>
#include <string>

#include <simdjson.h>

#include "base/text.hpp"
#include "ingest/formats/field_table.hpp"
#include "ingest/formats/flat_json.hpp"
#include "ingest/formats/formats.hpp"
#include "ingest/formats/json_cells.hpp"
#include "ingest/formats/json_repair.hpp"
#include "ingest/formats/json_tokens.hpp"
#include "ingest/formats/reader_format.hpp"
#include "ingest/formats/text_run.hpp"

namespace freshet {
namespace {

namespace ondemand = simdjson::ondemand;
using simdjson::error_code;

static_assert(byte_buffer::padding >= simdjson::SIMDJSON_PADDING);

/// Two faults that simdjson has no code for borrow those of calls that are never made here.
constexpr error_code repeated_key_error = simdjson::INVALID_JSON_POINTER;
constexpr error_code stray_element_error = simdjson::INDEX_OUT_OF_BOUNDS;

std::string json_fault_reason(std::string_view text, error_code problem) {
  if (problem == simdjson::CAPACITY)
    return fmt::format("it has more than {} fields; nest them in an object", record_fields_max);
  if (problem == simdjson::DEPTH_ERROR)
    return fmt::format("it nests more than {} levels deep", json_depth_max);
  if (problem == simdjson::UTF8_ERROR)
    return "it is not valid UTF-8";
  if (problem == repeated_key_error)
    return fmt::format("an object has the key '{}' twice, and STRICT_DUPLICATE_DETECTION is on",
                       excerpt(repeated_json_key(text).value_or("")));
  if (problem == stray_element_error)
    return "it is an array with an element that is not a JSON object";
  if (!opens_json_container(trimmed(text)))
    return "it is not a JSON object";
  const result<json::value> second_opinion = parse_json(text);
  return second_opinion ? simdjson::error_message(problem) : second_opinion.error().message;
}

/// Reads the objects of records into a `field_table`. Texts must have padding behind them.
class json_record_reader {
public:
  json_record_reader(const json_spec& spec, const wanted_fields& wanted)
      : fields_(wanted), faults_(spec.faults), features_(spec.features), cells_(features_.non_numbers) {}

  raw_rows read(const record_batch& batch, uint32_t first) {
    rows_ = 0;
    return read_text_run(batch, first, fields_, [this](std::string_view value, raw_rows& raw) {
      if (faults_ != fault_scope::record)
        read_in_parts(value, raw);
      else if (result<> read = read_whole(value); !read) [[unlikely]]
        raw.malformed.push_back({raw.next_record - 1, std::move(read.error().message)});
      return rows_;
    });
  }

  /// Whether it holds more than is worth keeping for the next run.
  bool spent() const {
    return fields_.crowded() || fields_.memory_bytes() + (parser_.capacity() * 8) > text_kept_bytes_max;
  }

private:
  [[gnu::noinline]] void read_in_parts(std::string_view value, raw_rows& raw) {
    if (faults_ == fault_scope::rest) {
      if (!read_part(value, value, raw))
        read_up_to_fault(value, raw);
      return;
    }
    for (std::string_view rest = value; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (result<> read = read_part(value, line, raw); !read)
        raw.malformed.push_back(
            {raw.next_record - 1, std::move(read.error().message), part_within(value, line)});
    }
  }

  [[gnu::cold]] void read_up_to_fault(std::string_view value, raw_rows& raw) {
    for (std::string_view rest = value; !rest.empty();) {
      const std::string_view next = take_json_value(rest, features_);
      if (result<> read = read_part(value, next, raw); !read) {
        raw.malformed.push_back({raw.next_record - 1, std::move(read.error().message),
                                 part_within(value, {next.begin(), value.end()})});
        return;
      }
    }
  }

  /// Reads some of a record's value, and tells the part of each row.
  result<> read_part(std::string_view value, std::string_view text, raw_rows& raw) {
    if (text.empty())
      return {};
    TRY(read_whole(text));
    if (rows_ == raw.parts.size() + 1) {
      raw.parts.push_back(part_within(value, text));
      return {};
    }
    for (const std::string_view object : json_row_texts(text, features_))
      raw.parts.push_back(part_within(value, object));
    ENSURE(raw.parts.size() == rows_);
    return {};
  }

  /// Reads all rows of the text or none.
  result<> read_whole(std::string_view text) {
    const uint32_t first_row = rows_;
    if (read_flat(text) || read_strict(text) == simdjson::SUCCESS) [[likely]]
      return {};
    drop_from(first_row);
    result<> read = read_repaired(text);
    if (!read)
      drop_from(first_row);
    return read;
  }

  /// A try that fails is wasted, so where many do, most records go without one.
  bool read_flat(std::string_view text) {
    constexpr int credit_max = 64;
    constexpr int miss_cost = 4;
    constexpr int pause = 256;
    if (flat_credit_ < 0 || features_.unique_keys || fields_.sparse()) {
      flat_credit_ = std::min(flat_credit_ + 1, 0);
      return false;
    }
    if (simdjson::validate_utf8(text) && read_flat_json(text, rows_, fields_)) [[likely]] {
      flat_credit_ = std::min(flat_credit_ + 1, credit_max);
      ++rows_;
      return true;
    }
    fields_.drop_from(rows_);
    flat_credit_ = flat_credit_ >= miss_cost ? flat_credit_ - miss_cost : -pause;
    return false;
  }

  /// Takes one top-level value at a time, so that objects and arrays may mix, and a fault has its own reason.
  [[gnu::cold]] result<> read_repaired(std::string_view text) {
    if (!simdjson::validate_utf8(text))
      return fail(errc::malformed, "{}", json_fault_reason(text, simdjson::UTF8_ERROR));
    const byte_buffer repaired(repaired_json(text, features_));
    size_t values = 0;
    for (std::string_view rest = repaired.view(); !rest.empty();) {
      const std::string_view next = take_json_value(rest, {});
      if (next.empty())
        break;
      ++values;
      if (const error_code problem = read_strict(next))
        return fail(errc::malformed, "{}{}",
                    values > 1 ? fmt::format("in its value number {}: ", values) : "",
                    json_fault_reason(next, problem));
    }
    if (values == 0 && faults_ == fault_scope::record)
      return fail(errc::malformed, "{}", json_fault_reason({}, simdjson::EMPTY));
    return {};
  }

  void drop_from(uint32_t row) {
    fields_.drop_from(row);
    rows_ = row;
  }

  error_code read_strict(std::string_view text) {
    SIMDJSON_TRY(read_objects(text));
    return features_.unique_keys && repeated_json_key(text) ? repeated_key_error : simdjson::SUCCESS;
  }

  /// The text is a run of objects, or one array of them.
  error_code read_objects(std::string_view text) {
    ondemand::document document;
    SIMDJSON_TRY(parser_.iterate(text, text.size() + byte_buffer::padding).get(document));
    has_escapes_ = text.contains('\\');
    if (text.front() == '[') [[unlikely]]
      return read_elements(document);
    ondemand::object first;
    SIMDJSON_TRY(document.get_object().get(first));
    SIMDJSON_TRY(read_row(first));
    if (document.at_end()) [[likely]]
      return simdjson::SUCCESS;
    const char* rest = nullptr;
    SIMDJSON_TRY(document.current_location().get(rest));
    return read_further_rows({rest, text.end()});
  }

  [[gnu::noinline]] error_code read_elements(ondemand::document& document) {
    ondemand::array elements;
    SIMDJSON_TRY(document.get_array().get(elements));
    for (auto element : elements) {
      ondemand::object next;
      if (const error_code problem = element.get_object().get(next))
        return problem == simdjson::INCORRECT_TYPE ? stray_element_error : problem;
      SIMDJSON_TRY(read_row(next));
    }
    return document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  [[gnu::noinline]] error_code read_further_rows(std::string_view text) {
    if (!text.starts_with('{'))
      return simdjson::TRAILING_CONTENT;
    ondemand::document_stream stream;
    SIMDJSON_TRY(parser_.iterate_many(text.data(), text.size(), text.size()).get(stream));
    const uint32_t rows_before = rows_;
    for (auto document : stream) {
      ondemand::object next;
      SIMDJSON_TRY(document.get_object().get(next));
      SIMDJSON_TRY(read_row(next));
    }
    return rows_ > rows_before && stream.truncated_bytes() == 0 ? simdjson::SUCCESS
                                                                : simdjson::TRAILING_CONTENT;
  }

  [[gnu::noinline]] error_code read_sparse_row(ondemand::object& members) {
    const uint32_t row = rows_++;
    for (auto next : members) {
      SIMDJSON_TRY(next.error());
      ondemand::field& member = next.value_unsafe();
      std::string_view name;
      SIMDJSON_TRY(read_json_key(member, has_escapes_, name));
      const auto number = fields_.number_of(name);
      if (!number)
        return simdjson::CAPACITY;
      const auto values = [&] { return fields_.log_of(*number); };
      const auto add_null = [&] { values().add_null(row); };
      SIMDJSON_TRY(fields_.is_wanted(*number) ? read_cell(member.value(), row, values, add_null)
                                              : check(member.value()));
    }
    return simdjson::SUCCESS;
  }

  error_code read_row(ondemand::object& members) {
    if (fields_.sparse())
      return read_sparse_row(members);
    field_table::field* previous = &fields_.start();
    const uint32_t row = rows_++;
    for (auto next : members) {
      SIMDJSON_TRY(next.error());
      ondemand::field& member = next.value_unsafe();
      field_table::field* field = previous->successor;
      if (!field->key.matches(member.key().raw())) [[unlikely]] {
        std::string_view name;
        SIMDJSON_TRY(read_json_key(member, has_escapes_, name));
        field = fields_.find(*previous, name);
        if (field == nullptr)
          return simdjson::CAPACITY;
      }
      const auto values = [&] -> column_builder& { return fields_.values_of(*field); };
      const auto add_null = [&] { fields_.add_null(*field, row); };
      SIMDJSON_TRY(field->wanted ? read_cell(member.value(), row, values, add_null) : check(member.value()));
      previous = field;
    }
    return simdjson::SUCCESS;
  }

  /// The first pass of the parser has checked all of a string but its escapes.
  error_code check(ondemand::value& value) {
    if (!has_escapes_ && value.raw_json_token().front() == '"')
      return value.get_raw_json_string().error();
    return cells_.read(value, has_escapes_);
  }

  /// `values()` gives what takes the cell, and is called only for one that is not null.
  [[gnu::always_inline]] error_code read_cell(ondemand::value& value, uint32_t row, auto values,
                                              auto add_null) {
    std::string_view token = value.raw_json_token();
    const char first = token.front();
    if (first == '"') {
      SIMDJSON_TRY(read_json_text(value, has_escapes_, token));
      values().add_padded_text(row, token);
    } else if (first == 'n') {
      add_null();
      return read_json_null(value);
    } else if (first <= '9') {
      auto&& out = values();
      return read_json_number(
          value, features_.non_numbers, [&](int64_t whole) { out.add_long(row, whole); },
          [&](double real) { out.add_double(row, real); });
    } else if (first != '[' && first != '{') {
      bool flag = false;
      SIMDJSON_TRY(value.get_bool().get(flag));
      values().add_tagged(row, [&](cell_writer out) { out.add_bool(flag); });
    } else {
      SIMDJSON_TRY(cells_.read(value, has_escapes_));
      values().add_cell(row, cells_.cell());
    }
    return simdjson::SUCCESS;
  }

  ondemand::parser parser_{text_record_bytes_max};
  field_table fields_;
  fault_scope faults_;
  json_features features_;
  json_cell_reader cells_;
  uint32_t rows_ = 0;
  int flat_credit_ = 0;
  bool has_escapes_ = false;  ///< Of the record being read.
};

}  // namespace

result<input_format_ptr> make_format(const json_spec& spec, wanted_fields wanted) {
  return make_reader_format<json_record_reader>(spec, std::move(wanted));
}

}  // namespace freshet
