#include "query/sql/run/answer_writer.hpp"

#include <unordered_map>

#include "query/base64_cells.hpp"
#include "query/one_value.hpp"
#include "query/rows/stream_tools.hpp"
#include "query/run/job_window.hpp"
#include "query/sql/run/csv_cells.hpp"

namespace freshet::sql {
namespace {

constexpr size_t sql_part_bytes = size_t{448} * 1024;
/// A job lays out no more, since a few long values in a dictionary can make a block's text any size.
constexpr size_t sql_parts_per_job = 8;

/// The text of one block. `rest` gives a further part at each call, and then empty ones.
struct block_text {
  std::vector<byte_buffer> parts;
  std::move_only_function<byte_buffer()> rest;
};

/// Where a result column is in the stream.
struct streamed_column {
  size_t place = 0;
  bool raw_sketches = false;
};

/// Any thread may call it.
class block_renderer : public std::enable_shared_from_this<block_renderer> {
public:
  block_renderer(answer_form form, std::vector<streamed_column> places)
      : form_(std::move(form)),
        places_(std::move(places)),
        layout_(form_.columns, form_.style),
        shape_(shown_columns()) {
    for (size_t place = 0; place < places_.size(); ++place)
      names_.push_back(std::to_string(place));
  }

  const answer_layout& layout() const { return layout_; }

  result<block_text> render(const row_block& block, bool first) const {
    row_block shown{.rows = block.rows};
    for (size_t place = 0; place < places_.size(); ++place) {
      const column_ptr& cells = block.cells[places_[place].place];
      TRY(expect_one_number_each(*cells, native_type(form_.columns[place].type), form_.columns[place].name));
      shown.cells.push_back(shown_cells(places_[place].raw_sketches ? base64_cells(cells) : cells,
                                        form_.columns[place].type, form_.values));
    }
    if (form_.style.format == result_format::csv)
      return laid_out(csv_cells::of(shown), first);
    picked_rows picked{.count = block.rows};
    picked.shares.push_back({.block = shape_.view_of(std::move(shown)),
                             .rows = all_rows(block.rows),
                             .places = all_rows(block.rows)});
    return laid_out(json_cells::of(picked, names_), first);
  }

private:
  std::vector<column_info> shown_columns() const {
    std::vector<column_info> columns;
    columns.reserve(places_.size());
    for (size_t place = 0; place < places_.size(); ++place)
      columns.push_back({.name = std::to_string(place), .type = value_type::json});
    return columns;
  }

  template <class Cells>
  result<block_text> laid_out(result<Cells> made, bool first) const {
    TRY_SET(Cells cells, std::move(made));
    block_text text{.rest = [self = shared_from_this(), cells = std::move(cells), first,
                             row = uint32_t{0}] mutable { return self->next_part(cells, row, first); }};
    while (text.rest && text.parts.size() < sql_parts_per_job) {
      if (byte_buffer part = text.rest(); part.empty())
        text.rest = nullptr;
      else
        text.parts.push_back(std::move(part));
    }
    return text;
  }

  /// Measuring first lets the rows be written with no check for room.
  template <class Cells>
  byte_buffer next_part(const Cells& cells, uint32_t& row, bool first) const {
    const size_t around = layout_.leads.bytes.size() + layout_.row_end.size() + layout_.between_rows.size();
    size_t bytes = 0;
    uint32_t end = row;
    while (end < cells.rows() && bytes < sql_part_bytes)
      bytes += cells.row_bytes(end++) + around;
    byte_buffer part;
    char* out = part.room(bytes);
    const auto extents = cells.extents();
    const char* const text = cells.text();
    const char* const leads = layout_.leads.bytes.data();
    const size_t stride = cells.stride();
    for (; row < end; ++row) {
      if (row > 0 || !first)
        out = std::ranges::copy(layout_.between_rows, out).out;
      const uint32_t* lead = layout_.leads.starts.data();
      for (size_t cell = row; cell < extents.size(); cell += stride, ++lead) {
        out = copy_padded(out, leads + lead[0], lead[1] - lead[0]);
        out = copy_padded(out, text + extents[cell].start, extents[cell].size);
      }
      out = std::ranges::copy(layout_.row_end, out).out;
    }
    part.end_at(out);
    return part;
  }

  answer_form form_;
  std::vector<streamed_column> places_;
  answer_layout layout_;
  stream_shape shape_;
  std::vector<std::string> names_;
};

result<std::vector<streamed_column>> places_in_stream(std::span<const result_column> wanted,
                                                      const row_stream& rows) {
  std::unordered_map<std::string_view, size_t> by_name;
  for (size_t place = 0; place < rows.columns().size(); ++place)
    by_name.emplace(rows.columns()[place].name, place);
  std::vector<streamed_column> places;
  for (const result_column& column : wanted) {
    const auto found = by_name.find(column.native_name);
    if (found == by_name.end())
      return fail(errc::io, "the plan gives no column [{}] for [{}]", excerpt(column.native_name),
                  excerpt(column.name));
    places.push_back({.place = found->second,
                      .raw_sketches = rows.columns()[found->second].type == value_type::aggregate});
  }
  return places;
}

/// `head` goes out with the first rows, so that a failure before them can still get its own status.
task<> write_block_text(query_run& run, block_text text, byte_buffer& head) {
  if (!head.empty()) {
    head.append(text.parts.front().view());
    text.parts.front() = std::exchange(head, {});
  }
  for (byte_buffer& part : text.parts)
    CO_TRY(co_await run.write(std::move(part)));
  while (text.rest) {
    byte_buffer part = text.rest();
    if (part.empty())
      break;
    CO_TRY(co_await run.write(std::move(part)));
  }
  co_return {};
}

}  // namespace

task<> write_sql_answer(query_run& run, row_stream& rows, answer_form form) {
  CO_TRY_SET(auto places, places_in_stream(form.columns, rows));
  const auto renderer = std::make_shared<const block_renderer>(std::move(form), std::move(places));
  byte_buffer head(renderer->layout().head);
  bool first = !renderer->layout().has_header;
  job_window<block_text> jobs(run);
  for (bool more = true; more || !jobs.empty();) {
    if (more && !jobs.full()) {
      CO_TRY_SET(row_block block, co_await rows.next());
      more = block.rows > 0;
      if (more)
        jobs.add([renderer, block = std::move(block), opens = std::exchange(first, false)] {
          return renderer->render(block, opens);
        });
    } else {
      CO_TRY_SET(block_text text, co_await jobs.take());
      CO_TRY(co_await write_block_text(run, std::move(text), head));
    }
  }
  head.append(renderer->layout().tail);
  co_return co_await run.write(std::move(head));
}

}  // namespace freshet::sql
