#include "segment/catalog/segment_folder.hpp"

#include "base/log.hpp"
#include "base/numbers.hpp"

namespace freshet {
namespace {

constexpr std::string_view segment_suffix = ".seg";

/// Checksums cannot tell that a sound file was restored under the wrong name.
bool matches_catalog(std::span<const block_info> blocks, const segment_info& about) {
  uint64_t rows = 0;
  for (const block_info& block : blocks)
    rows += block.rows;
  return rows == about.rows && !blocks.empty() &&
         blocks.front().times.hull(blocks.back().times) == about.times;
}

}  // namespace

segment_file::~segment_file() {
  if (garbage_)
    if (const auto removed = files_->remove(path_); !removed)
      log::warning("{}; the next start tries again", removed.error().message);
}

result<std::shared_ptr<const readable_file>> segment_file::open() {
  const std::scoped_lock lock(mutex_);
  auto file = opened_.lock();
  if (!file) {
    TRY_SET(file, files_->open(path_));
    opened_ = file;
  }
  return file;
}

result<std::shared_ptr<const segment_reader>> stored_piece::reader() const {
  const segment_info& about = record_.info;
  if (auto cached = cache_->find(about.version))
    return cached;
  const std::string label = fmt::format("{} (file {})", about.id(), record_.file);
  TRY_SET(auto file, file_->open().transform_error(
                         [&](const error& cause) { return segment_reader::blame(label, cause); }));
  TRY_SET(auto opened,
          segment_reader::open(std::move(file), {.offset = record_.file_offset, .size = about.bytes}, label));
  if (!matches_catalog(opened->blocks(), about))
    return std::unexpected(segment_reader::blame(
        label, {.code = errc::damaged, .message = "its rows and times are not those in the catalog"}));
  const size_t column_bytes = (opened->blocks().size() * sizeof(page_record)) + 200;
  cache_->keep(about.version, opened, about.shape->columns.size() * column_bytes);
  return opened;
}

time_ms segment_file_version(std::string_view name) {
  return parse_long(name.substr(0, name.find('.'))).value_or(INT64_MAX);
}

segment_folder::segment_folder(std::shared_ptr<file_system> files, std::string path, size_t cache_bytes)
    : files_(std::move(files)), path_(std::move(path)), cache_(std::make_shared<reader_cache>(cache_bytes)) {}

result<std::vector<std::string>> segment_folder::list() const {
  TRY_SET(auto names, files_->list(path_));
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(segment_suffix); });
  return names;
}

result<draft_file> segment_folder::create(time_ms version) {
  const std::string name = fmt::format("{}{}", version, segment_suffix);
  TRY_SET(auto out, files_->create(path_of(name)));
  return draft_file{.name = name,
                    .file = std::make_shared<segment_file>(files_, path_of(name), true),
                    .out = file_appender(std::move(out))};
}

result<> segment_folder::sync(std::span<draft_file* const> drafts) const {
  for (draft_file* draft : drafts)
    TRY(draft->out.sync());
  return drafts.empty() ? result<>() : files_->sync_folder(path_);
}

std::shared_ptr<segment_file> segment_folder::file_named(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (held_.size() > 2 * held_after_pruning_) {
    std::erase_if(held_, [](const auto& one) { return one.second.expired(); });
    held_after_pruning_ = held_.size();
  }
  auto file = held_[name].lock();
  if (!file)
    held_[name] = file = std::make_shared<segment_file>(files_, path_of(name), false);
  return file;
}

std::shared_ptr<const stored_piece> segment_folder::piece_of(segment_record record) {
  auto file = file_named(record.file);
  return std::make_shared<const stored_piece>(std::move(record), std::move(file), cache_);
}

void segment_folder::discard(const std::string& name) {
  file_named(name)->set_garbage(true);
}

}  // namespace freshet
