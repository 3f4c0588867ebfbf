#include <algorithm>
#include <utility>

#include "ingest/formats/line_splitter.hpp"
#include "ingest/sources/input_file.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/row_ends.hpp"
#include "ingest/sources/text_slice.hpp"

namespace freshet {
namespace {

/// This much of a JSON file tells whether it is an array.
constexpr size_t json_layout_bytes = size_t{64} << 10;

/// Cuts one file. Bytes are read into the buffer that their slice then owns, and only the rest of a row is
/// copied.
class text_feed {
public:
  text_feed(text_file file, byte_stream_ptr bytes, const input_request& request)
      : file_(std::make_shared<text_file>(std::move(file))),
        stream_(std::move(bytes)),
        slice_bytes_(std::clamp<size_t>(request.slice_bytes, 1, file_row_bytes_max / 2)),
        stop_(request.stop) {}

  /// Passes what comes before the rows.
  result<> start() {
    if (const delimited_spec* const table = file_->table()) {
      TRY(skip_lines(table->skip_rows));
      return table->has_header ? read_header(*table) : result<>();
    }
    if (const auto* const json = std::get_if<json_spec>(&file_->spec->kind)) {
      TRY(fill(std::max(json_layout_bytes + 1, slice_bytes_)));
      std::vector<record> rows;
      json_row_finder trial(json->features);
      trial.find(pending().substr(0, json_layout_bytes), pending().size() <= json_layout_bytes, rows);
      file_->is = json->objects_span_lines || trial.met_array() ? text_file::layout::json_values
                                                                : text_file::layout::json_lines;
      finder_.emplace(json->features);
    }
    return {};
  }

  result<input_slice_ptr> operator()() {
    text_piece piece;
    TRY_SET(const size_t size,
            gather([&](std::string_view text, bool last) { return measure(text, last, piece); }));
    if (size == 0 && finder_ && finder_->in_array())
      return fail(errc::damaged, "it ends in line {} within a JSON array, so it is cut or a quote is missing",
                  line_);
    if (size == 0)
      return nullptr;
    take(size, piece);
    if (file_->is == text_file::layout::one_record)
      TRY(prepare(piece.rows));
    return make_text_slice(file_, std::move(piece));
  }

private:
  std::string_view pending() const { return buffer_.view().substr(begin_); }

  result<> fill(size_t size) {
    if (ended_ || pending().size() >= size)
      return {};
    if (begin_ > 0 || buffer_.capacity() <= size)
      buffer_ = moved_out(pending(), size);
    const size_t wanted = size - buffer_.size();
    char* const out = buffer_.room(wanted);
    TRY_SET(const size_t count, stream_->fill({out, wanted}));
    buffer_.end_at(out + count);
    ended_ = count < wanted;
    return {};
  }

  byte_buffer moved_out(std::string_view rest, size_t room) {
    byte_buffer fresh;
    fresh.room(room);
    fresh.append(rest);
    begin_ = 0;
    return fresh;
  }

  /// Reads on until `whole(text, is_last)` finds an end, and gives that size. Zero is the end of the file.
  template <class Whole>
  result<size_t> gather(Whole whole) {
    for (size_t want = slice_bytes_; true; want = std::min(want * 2, file_row_bytes_max)) {
      TRY(fill(want));
      const std::string_view text = pending().substr(0, want);
      if (const size_t size = whole(text, ended_ && text.size() == pending().size());
          size > 0 || text.empty())
        return size;
      if (want == file_row_bytes_max)
        return fail(errc::over_limit,
                    "the row that starts in line {} has more than {} bytes, which is the limit", line_,
                    file_row_bytes_max);
    }
  }

  size_t measure(std::string_view text, bool is_last, text_piece& piece) {
    if (file_->is == text_file::layout::json_values && finder_)
      return finder_->find(text, is_last, piece.rows.records);
    if (file_->is != text_file::layout::one_record)
      return rows_of(text, is_last);
    piece.rows.records = {{.size = static_cast<uint32_t>(text.size())}};
    return is_last ? text.size() : 0;
  }

  size_t rows_of(std::string_view text, bool is_last) const {
    const size_t size = is_last ? text.size() : whole_rows(text, file_->table());
    if (size > 0 || text.size() < file_row_bytes_max)
      return size;
    text = text.substr(0, whole_lines(text));  // A quote that is still open costs its line.
    return take_text_line(text).bytes.size();
  }

  void pass(size_t size) {
    line_ += count_line_breaks(pending().substr(0, size));
    begin_ += size;
    passed_ += size;
  }

  result<> skip_lines(int64_t count) {
    for (size_t size = 1; count > 0 && size > 0;) {
      TRY_SET(size, gather([](std::string_view text, bool last) {
                return last ? text.size() : whole_lines(text);
              }));
      std::string_view rest = pending().substr(0, size);
      for (; count > 0 && !rest.empty(); --count)
        take_text_line(rest);
      pass(size - rest.size());
    }
    return {};
  }

  /// It is the first row that is not blank.
  result<> read_header(const delimited_spec& table) {
    line_splitter splitter(table.delimiter, table.quotes);
    for (size_t size = 1; file_->header.empty() && size > 0;) {
      TRY_SET(size, gather([this](std::string_view text, bool last) { return rows_of(text, last); }));
      splitter.start(pending().substr(0, size));
      split_line line;
      while (line.text.empty() && !splitter.done())
        line = splitter.next();
      if (line.fault != split_fault::none)
        return fail(errc::invalid_input, "its header cannot be read: {}", describe(line.fault));
      if (!line.text.empty())
        file_->header = std::string(line.text) + "\n";
      pass(size - splitter.rest().size());
    }
    return {};
  }

  void take(size_t size, text_piece& piece) {
    const std::string_view text = pending().substr(0, size);
    piece.first_line = line_;
    pass(size);
    piece.lines = line_ - piece.first_line;
    piece.bytes = std::exchange(passed_, 0);
    if (pending().size() > size || size < buffer_.capacity() / 4) {  // A small slice pins no large buffer.
      piece.rows.bytes.append(text);
      return;
    }
    piece.begin = begin_ - size;
    piece.rows.bytes = std::exchange(buffer_, moved_out(pending(), ended_ ? 0 : slice_bytes_));
    piece.rows.bytes.truncate(piece.begin + size);
    for (record& row : piece.rows.records)
      row.start += static_cast<uint32_t>(piece.begin);
  }

  result<> prepare(const record_batch& rows) const {
    for (bool ready = false; !ready;) {
      TRY(unless_reading_stopped(stop_));
      TRY_SET(ready, file_->format->prepare(rows));
    }
    return {};
  }

  std::shared_ptr<text_file> file_;
  byte_stream_ptr stream_;
  size_t slice_bytes_;
  std::stop_token stop_;
  std::optional<json_row_finder> finder_;
  byte_buffer buffer_;
  size_t begin_ = 0;   ///< In the buffer.
  size_t passed_ = 0;  ///< Since the last slice.
  uint64_t line_ = 1;
  bool ended_ = false;
};

class text_cutter final : public file_cutter {
public:
  text_cutter(input_request request, std::shared_ptr<const input_format> format)
      : request_(std::move(request)), format_(std::move(format)) {}

  result<slice_feed> open(input_file& file) const override {
    text_file about{.name = file.name(), .spec = request_.format, .format = format_};
    TRY_SET(byte_stream_ptr bytes, file.stream());
    if (std::holds_alternative<avro_spec>(about.spec->kind) ||
        std::holds_alternative<protobuf_spec>(about.spec->kind)) {
      about.is = text_file::layout::one_record;
    }
    text_feed feed(std::move(about), std::move(bytes), request_);
    TRY(feed.start());
    return slice_feed(std::move(feed));
  }

private:
  input_request request_;
  std::shared_ptr<const input_format> format_;
};

}  // namespace

result<std::unique_ptr<const file_cutter>> make_file_cutter(const input_request& request) {
  if (!request.format)
    return fail(errc::invalid_input, R"(inputFormat is missing: give an object such as {{"type":"json"}})");
  format_spec spec = *request.format;
  if (std::holds_alternative<container_spec>(spec.kind))
    return make_container_cutter(request);
  if (std::holds_alternative<envelope_spec>(spec.kind))
    return fail(errc::invalid_input,
                "inputFormat.type is 'kafka', but a file has no keys or headers: give its valueFormat alone");
  if (auto* const table = std::get_if<delimited_spec>(&spec.kind))
    table->skip_rows = 0;
  if (auto* const json = std::get_if<json_spec>(&spec.kind))
    json->faults = fault_scope::rest;
  TRY_SET(input_format_ptr format, make_input_format(spec, request.wanted));
  return std::make_unique<text_cutter>(request, std::move(format));
}

}  // namespace freshet
