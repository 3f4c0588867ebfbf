#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/file_system.hpp"
#include "segment/batch.hpp"
#include "segment/block_source.hpp"
#include "segment/format/page.hpp"

namespace freshet {

/// Where a segment lies in its file.
struct byte_range {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// A stored segment. It reads the footer when opened, a column's directory when that is first needed,
/// and pages each time. Every byte is checked, and every error names the segment. Any thread may call it.
class segment_reader final : public block_source {
public:
  /// `label` names the segment in errors.
  static result<std::shared_ptr<const segment_reader>> open(std::shared_ptr<const readable_file> file,
                                                            byte_range range, std::string label);
  /// The error as one of this segment. Missing and wrong bytes are `errc::damaged`.
  static error blame(std::string_view label, error cause);

  std::span<const block_info> blocks() const override { return blocks_; }
  result<column_ptr> read(uint32_t block, std::string_view name) const override;
  result<column_ptr> read_few(uint32_t block, std::string_view name,
                              std::span<const uint32_t> wanted) const override;
  result<std::optional<column_stats>> stats(uint32_t block, std::string_view name) const override;
  result<std::optional<row_list>> blocks_holding(std::string_view name,
                                                 std::span<const std::string> texts) const override;

  /// The scalars and arrays at a path of keys. Null unless they are stored apart from their documents.
  result<column_ptr> read_leaves(uint32_t block, std::string_view name,
                                 std::span<const std::string> keys) const;

  /// Every column that has cells in the block, by name, still encoded.
  result<std::vector<std::pair<std::string_view, page>>> read_pages(uint32_t block) const;
  result<batch> read_block(uint32_t block) const;
  /// Reads all of it, for its checksums.
  result<> verify() const;

private:
  struct stored_column {
    column_record record;
    mutable std::optional<std::vector<page_record>> pages;
  };

  template <class T>
  result<T> blamed(result<T> outcome) const;
  result<> read_footer();
  result<byte_buffer> read_extent(const extent& where) const;
  result<page> read_page(const page_record& record) const;
  /// Null if the column has no cells there.
  result<const page_record*> find_page(const stored_column& stored, uint32_t block) const;
  result<const page_record*> find_page(std::string_view name, uint32_t block) const;

  std::shared_ptr<const readable_file> file_;
  byte_range range_;
  std::string label_;
  std::vector<block_info> blocks_;
  std::map<std::string, stored_column, std::less<>> columns_;
  mutable std::mutex directories_mutex_;
};

}  // namespace freshet
