#include "ingest/lookups/file_entries.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "ingest/formats/line_splitter.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/unpacker.hpp"

namespace freshet {
namespace {

constexpr size_t simple_json_step_bytes = size_t{256} << 10;

/// Any but a text is spelled as in JSON, in `scratch`.
std::string_view lookup_text_of(const json::value& value, std::string& scratch) {
  if (const auto* text = value.if_string())
    return *text;
  return scratch = json_text(value);
}

/// One field of a run of rows, as text.
class lookup_field {
public:
  lookup_field(const raw_rows& raw, std::string_view name) {
    const auto found = std::ranges::find(raw.fields, name, &raw_field::name);
    cells_ = found != raw.fields.end() ? found->cells : null_column(raw.rows());
    by_row_ = cells_->cells_by_row(all_rows(raw.rows()));
  }

  /// It lasts until the next call.
  std::optional<std::string_view> at(uint32_t row) {
    if (by_row_[row] == column::no_cell)
      return std::nullopt;
    if (cells_->kind == cell_kind::strings)
      return cells_->text(by_row_[row]);
    value_ = cells_->value(by_row_[row]);
    return lookup_text_of(value_, scratch_);
  }

private:
  column_ptr cells_;
  row_list by_row_;
  json::value value_;
  std::string scratch_;
};

class entry_reader {
public:
  entry_reader(const file_lookup& spec, const input_request& request, size_t bytes_max)
      : spec_(spec), request_(request), bytes_max_(bytes_max), entries_(bytes_max) {}

  result<> read(input_file& file) { return spec_.format ? read_rows(file) : read_objects(file); }

  result<file_entries> finish() {
    TRY_SET(file_entries made, entries_.finish());
    if (made.table->size() == 0)
      return fail(errc::invalid_input, "it has no entries{}",
                  spec_.format ? fmt::format(R"( with a value in "{}")", excerpt(spec_.value_field)) : "");
    return made;
  }

private:
  result<> read_rows(input_file& file) {
    TRY_SET(const auto cutter, make_file_cutter(request_));
    TRY_SET(auto slices, cutter->open(file));
    while (true) {
      TRY(unless_reading_stopped(request_.stop));
      TRY_SET(const input_slice_ptr slice, slices());
      if (!slice)
        return {};
      TRY(read_slice(*slice));
    }
  }

  result<> read_slice(input_slice& slice) {
    while (true) {
      TRY_SET(const auto raw, slice.read());
      if (!raw)
        return {};
      TRY(add_rows(*raw, slice));
    }
  }

  result<> add_rows(const raw_rows& raw, const input_slice& slice) {
    const auto refuse = [&](uint32_t record, record_part part, std::string_view reason) {
      return fail(errc::invalid_input, "{}: {}", slice.locate(record, part).where, reason);
    };
    const auto refuse_row = [&](uint32_t row, std::string_view reason) {
      return refuse(raw.records[row], raw.parts.empty() ? record_part() : raw.parts[row], reason);
    };
    if (!raw.malformed.empty())
      return refuse(raw.malformed[0].record, raw.malformed[0].part, raw.malformed[0].reason);
    if (!raw.flawed.empty())
      return refuse_row(raw.flawed[0].row, raw.flawed[0].reason);
    lookup_field keys(raw, spec_.key_field);
    lookup_field values(raw, spec_.value_field);
    for (uint32_t row = 0; row < raw.rows(); ++row) {
      const auto key = keys.at(row);
      if (!key)
        return refuse_row(row, fmt::format(R"(it has no key in "{}")", excerpt(spec_.key_field)));
      if (const auto value = values.at(row))
        TRY(entries_.add(*key, *value));
    }
    return {};
  }

  /// The format of rows would make a column of each key.
  result<> read_objects(input_file& file) {
    TRY_SET(const byte_stream_ptr stream, file.stream());
    std::string buffer(simple_json_step_bytes, '\0');
    for (bool first = true;; first = false) {
      TRY(unless_reading_stopped(request_.stop));
      TRY_SET(const size_t count, stream->fill(buffer));
      if (count == 0)
        return object_bytes_ == 0 ? result<>() : fail(errc::damaged, "it ends within a JSON object");
      std::string_view text(buffer.data(), count);
      if (first && text.starts_with(utf8_order_mark))
        text.remove_prefix(utf8_order_mark.size());
      while (!text.empty())
        TRY(take_object(text));
    }
  }

  /// Takes text up to the end of an object, or all of it.
  result<> take_object(std::string_view& text) {
    if (object_bytes_ == 0)
      text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
    if (text.empty())
      return {};
    if (object_bytes_ == 0 && text.front() != '{')
      return fail(errc::malformed, "after {} JSON objects comes something else", objects_);
    std::error_code problem;
    const size_t taken = parser_.write_some(text, problem);
    if (problem)
      return fail(errc::malformed, "JSON object {} cannot be read: {}", objects_ + 1, problem.message());
    text.remove_prefix(taken);
    object_bytes_ += taken;
    if (object_bytes_ > bytes_max_)
      return fail(errc::over_limit, "a JSON object passes the limit of {} bytes for one lookup", bytes_max_);
    if (!parser_.done())
      return {};
    const json::value object = parser_.release();
    parser_.reset();
    object_bytes_ = 0;
    ++objects_;
    std::string scratch;
    for (const auto& member : object.get_object())
      if (!member.value().is_null())
        TRY(entries_.add(member.key(), lookup_text_of(member.value(), scratch)));
    return {};
  }

  const file_lookup& spec_;
  const input_request& request_;
  size_t bytes_max_;
  entry_collector entries_;

  json::stream_parser parser_{{}, {.numbers = json::number_precision::precise}};
  size_t object_bytes_ = 0;  ///< Of the object that is being parsed.
  size_t objects_ = 0;
};

}  // namespace

result<file_entries> read_file_entries(stored_file file, const file_lookup& spec, input_request request,
                                       size_t bytes_max) {
  request.format = spec.format;
  request.wanted.values = [key = spec.key_field, value = spec.value_field](std::string_view name) {
    return name == key || name == value;
  };
  request.wanted.keeps_text = request.wanted.values;
  entry_reader reader(spec, request, bytes_max);
  for (unpacker parts(std::move(file), request);;) {
    TRY_SET(const auto part, parts.next());
    if (!part)
      return reader.finish();
    TRY(reader.read(*part));
  }
}

}  // namespace freshet
