#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/file_system.hpp"
#include "segment/catalog/segment_info.hpp"
#include "segment/format/segment_reader.hpp"
#include "segment/format/value_index.hpp"

namespace freshet {

/// Gathers small appends into large writes.
class file_appender {
public:
  explicit file_appender(std::unique_ptr<writable_file> file) : file_(std::move(file)) {}

  uint64_t size() const { return size_; }
  result<> append(std::string_view bytes);
  /// Makes the bytes readable.
  result<> flush();
  result<> sync();
  /// Syncs, and lets go of the descriptor and the buffer. Only `sync` may follow.
  result<> close();

private:
  std::unique_ptr<writable_file> file_;
  byte_buffer pending_;
  uint64_t size_ = 0;
};

struct written_segment {
  byte_range range;
  uint64_t rows = 0;
  interval times{.start = eternity.end, .end = eternity.start};
  /// Of the columns that have values. Any block of tagged cells sets `multi_value`, whatever the type.
  std::map<std::string, column_summary, std::less<>> columns;

  /// Sets the rows, bytes, times and summary of a segment whose layout is set.
  void describe(segment_info& info) const;
};

/// Writes one segment at the end of a file, a block at a time, in the order of time.
/// It holds only the directories and, if asked to index, four bytes for each dictionary entry.
class segment_writer {
public:
  enum class indexing : bool { none, values };

  segment_writer(file_appender& file, indexing wanted);

  uint64_t rows() const { return written_.rows; }

  result<> add(const batch& rows);
  /// Adds another segment's block without encoding it again.
  result<> copy(const segment_reader& source, uint32_t block);

  result<written_segment> finish();

private:
  struct column_state {
    byte_buffer directory;
    value_index_builder index;
    column_summary summary;
    column_encoder encoder;
  };

  column_state& state_of(std::string_view name);
  bool wants_dictionary(const page_record& record) const;
  /// `dictionary` is null for a page that is not to be indexed.
  result<> add_page(column_state& state, const page& stored, const text_list* dictionary);
  void end_block(block_info block);
  result<extent> append(std::string_view bytes);

  file_appender& file_;
  written_segment written_;
  size_t index_entries_left_;
  std::vector<block_record> blocks_;
  std::map<std::string, column_state, std::less<>> columns_;
};

}  // namespace freshet
