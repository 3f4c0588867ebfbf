#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "base/file_system.hpp"
#include "segment/catalog/reader_cache.hpp"
#include "segment/catalog/segment_tables.hpp"
#include "segment/format/segment_reader.hpp"
#include "segment/format/segment_writer.hpp"
#include "segment/view.hpp"

namespace freshet {

/// A file of segments. Once it is garbage, it is removed when its last holder lets go.
class segment_file {
public:
  segment_file(std::shared_ptr<file_system> files, std::string path, bool garbage)
      : files_(std::move(files)), path_(std::move(path)), garbage_(garbage) {}
  segment_file(const segment_file&) = delete;
  segment_file& operator=(const segment_file&) = delete;
  ~segment_file();

  void set_garbage(bool garbage) { garbage_ = garbage; }
  /// Its segments share one descriptor.
  result<std::shared_ptr<const readable_file>> open();

private:
  std::shared_ptr<file_system> files_;
  std::string path_;
  std::atomic<bool> garbage_;
  std::mutex mutex_;
  std::weak_ptr<const readable_file> opened_;
};

/// A file that is being written. It is garbage until a commit takes it.
struct draft_file {
  std::string name;
  std::shared_ptr<segment_file> file;
  file_appender out;
};

class stored_piece final : public piece {
public:
  stored_piece(segment_record record, std::shared_ptr<segment_file> file, std::shared_ptr<reader_cache> cache)
      : record_(std::move(record)), file_(std::move(file)), cache_(std::move(cache)) {}
  stored_piece(const stored_piece&) = delete;
  stored_piece& operator=(const stored_piece&) = delete;
  ~stored_piece() override { cache_->forget(record_.info.version); }

  const segment_info& info() const override { return record_.info; }
  const segment_record& record() const { return record_; }
  time_ms created() const { return record_.created; }
  result<std::shared_ptr<const block_source>> open() const override { return reader(); }
  result<std::shared_ptr<const segment_reader>> reader() const;

private:
  segment_record record_;
  std::shared_ptr<segment_file> file_;
  std::shared_ptr<reader_cache> cache_;
};

/// The version that named a file. A name that none gave has the highest.
time_ms segment_file_version(std::string_view name);

/// The folder of segment files: it names them, and knows who still holds them. Any thread may call it.
class segment_folder {
public:
  segment_folder(std::shared_ptr<file_system> files, std::string path, size_t cache_bytes);

  /// The names of the segment files that are there.
  result<std::vector<std::string>> list() const;

  /// `version` must never have named a file.
  result<draft_file> create(time_ms version);
  /// Makes their bytes and their names durable.
  result<> sync(std::span<draft_file* const> drafts) const;

  std::shared_ptr<const stored_piece> piece_of(segment_record record);
  /// For a file that the catalog does not name. It may be called twice.
  void discard(const std::string& name);

private:
  std::string path_of(const std::string& name) const { return path_ + "/" + name; }
  std::shared_ptr<segment_file> file_named(const std::string& name);

  std::shared_ptr<file_system> files_;
  std::string path_;
  std::shared_ptr<reader_cache> cache_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<segment_file>> held_;
  size_t held_after_pruning_ = 0;
};

}  // namespace freshet
