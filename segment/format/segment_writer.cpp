#include "segment/format/segment_writer.hpp"

#include "base/checksum.hpp"
#include "segment/live_index.hpp"

namespace freshet {
namespace {

constexpr size_t write_bytes = size_t{256} << 10;

/// It bounds a writer's memory. Blocks past it are left out of the index, and are read by every look-up.
constexpr size_t index_entries_max = size_t{8} << 20;

}  // namespace

result<> file_appender::append(std::string_view bytes) {
  pending_.append(bytes);
  size_ += bytes.size();
  return pending_.size() >= write_bytes ? flush() : result<>();
}

result<> file_appender::flush() {
  TRY(file_->append(pending_.view()));
  pending_.clear();
  return {};
}

result<> file_appender::sync() {
  if (!file_)
    return {};
  TRY(flush());
  return file_->sync();
}

result<> file_appender::close() {
  TRY(sync());
  file_.reset();
  pending_ = {};
  return {};
}

void written_segment::describe(segment_info& info) const {
  info.rows = rows;
  info.bytes = range.size;
  info.times = times;
  segment_summary summary;
  size_t listed = 0;
  for (size_t place = 0; place < info.shape->columns.size(); ++place) {
    const column_info& about = info.shape->columns[place];
    if (const auto found = columns.find(about.name); found != columns.end()) {
      column_summary one = found->second;
      one.multi_value = one.multi_value && may_be_multi_value(about);
      summary.add(place, one);
      ++listed;
    }
  }
  // It would pass off a column that the layout lacks as null. The copy has no spare capacity.
  info.summary = listed == columns.size() ? std::make_shared<const segment_summary>(summary) : nullptr;
}

segment_writer::segment_writer(file_appender& file, indexing wanted)
    : file_(file),
      written_{.range = {.offset = file.size()}},
      index_entries_left_(wanted == indexing::values ? index_entries_max : 0) {}

result<extent> segment_writer::append(std::string_view bytes) {
  const extent where{
      .offset = file_.size() - written_.range.offset, .size = bytes.size(), .checksum = checksum(bytes)};
  TRY(file_.append(bytes));
  return where;
}

bool segment_writer::wants_dictionary(const page_record& record) const {
  return record.kind == cell_kind::strings && record.dictionary_size > 0 &&
         record.dictionary_size <= index_entries_left_;
}

segment_writer::column_state& segment_writer::state_of(std::string_view name) {
  const auto found = columns_.find(name);
  return found != columns_.end() ? found->second : columns_[std::string(name)];
}

result<> segment_writer::add_page(column_state& state, const page& stored, const text_list* dictionary) {
  page_record record = stored.record;
  record.block = static_cast<uint32_t>(blocks_.size());
  TRY_SET(record.bytes, append(stored.bytes.view()));
  state.directory.put(record);
  column_summary& summary = state.summary;
  summary.absorb({.kind = record.kind, .cells = record.cells, .min = record.min, .max = record.max});
  summary.multi_value |= record.kind == cell_kind::tagged;
  if (dictionary != nullptr) {
    state.index.add(record.block, *dictionary);
    index_entries_left_ -= dictionary->size();
  } else {
    state.index.add_unindexed(record.block);
  }
  return {};
}

void segment_writer::end_block(block_info block) {
  ENSURE(block.rows > 0 && block.rows <= block_rows_max);
  ENSURE(blocks_.empty() || blocks_.back().latest <= block.times.start);
  blocks_.push_back({.earliest = block.times.start, .latest = block.times.end - 1, .rows = block.rows});
  written_.rows += block.rows;
  written_.times = written_.times.hull(block.times);
}

result<> segment_writer::add(const batch& rows) {
  for (const auto& [name, cells] : rows.columns)
    if (cells->cells > 0) {
      column_state& state = state_of(name);
      const page stored = state.encoder.encode(*cells);
      TRY(add_page(state, stored, wants_dictionary(stored.record) ? &cells->texts : nullptr));
    }
  end_block({.rows = rows.rows, .times = times_of(rows)});
  return {};
}

result<> segment_writer::copy(const segment_reader& source, uint32_t block) {
  const block_info info = source.blocks()[block];
  TRY_SET(const auto pages, source.read_pages(block));
  for (const auto& [name, stored] : pages) {
    if (wants_dictionary(stored.record)) {
      TRY_SET(const column cells, decode_page(stored, info.rows));
      TRY(add_page(state_of(name), stored, &cells.texts));
    } else {
      TRY(add_page(state_of(name), stored, nullptr));
    }
  }
  end_block(info);
  return {};
}

result<written_segment> segment_writer::finish() {
  byte_buffer footer;
  footer.put(static_cast<uint32_t>(blocks_.size()));
  for (const auto& block : blocks_)
    footer.put(block);
  for (const auto& [name, state] : columns_) {
    column_record record;
    TRY_SET(record.directory, append(state.directory.view()));
    TRY_SET(record.index, state.index.write([&](std::string_view bytes) { return append(bytes); }));
    footer.put(static_cast<uint32_t>(name.size()));
    footer.append(name);
    footer.put(record);
    written_.columns.emplace_hint(written_.columns.end(), name, state.summary);
  }
  TRY_SET(const extent where, append(footer.view()));
  const auto trailer =
      std::bit_cast<std::array<char, sizeof(segment_trailer)>>(segment_trailer{.footer = where});
  TRY(file_.append({trailer.data(), trailer.size()}));
  written_.range.size = file_.size() - written_.range.offset;
  return written_;
}

}  // namespace freshet
