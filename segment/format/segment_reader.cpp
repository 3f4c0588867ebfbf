#include "segment/format/segment_reader.hpp"

#include <algorithm>

#include "base/checksum.hpp"
#include "segment/format/byte_reader.hpp"
#include "segment/format/document_page.hpp"
#include "segment/format/value_index.hpp"

namespace freshet {

error segment_reader::blame(std::string_view label, error cause) {
  if (cause.code != errc::damaged && cause.code != errc::not_found)
    return {.code = cause.code, .message = fmt::format("segment {}: {}", label, cause.message)};
  return {.code = errc::damaged,
          .message = fmt::format("segment {} is damaged: {}. Restore its file from a backup, or leave its "
                                 "interval out of the query",
                                 label, cause.message)};
}

template <class T>
result<T> segment_reader::blamed(result<T> outcome) const {
  if (!outcome)
    return std::unexpected(blame(label_, std::move(outcome).error()));
  return outcome;
}

result<std::shared_ptr<const segment_reader>> segment_reader::open(std::shared_ptr<const readable_file> file,
                                                                   byte_range range, std::string label) {
  auto reader = std::make_shared<segment_reader>();
  reader->file_ = std::move(file);
  reader->range_ = range;
  reader->label_ = std::move(label);
  TRY(reader->blamed(reader->read_footer()));
  return reader;
}

result<> segment_reader::read_footer() {
  std::array<char, sizeof(segment_trailer)> last{};
  if (range_.size < last.size())
    return fail(errc::damaged, "it has only {} bytes", range_.size);
  TRY(file_->read(range_.offset + range_.size - last.size(), last));
  const auto trailer = std::bit_cast<segment_trailer>(last);
  if (trailer.magic != segment_magic)
    return fail(errc::damaged, "it does not end as a segment does");
  if (trailer.version < segment_format_version_least || trailer.version > segment_format_version)
    return fail(errc::damaged, "its format is version {}, and this Freshet reads versions {} to {}",
                trailer.version, segment_format_version_least, segment_format_version);

  TRY_SET(const byte_buffer footer, read_extent(trailer.footer));
  byte_reader in(footer.view());
  for (auto count = in.get<uint32_t>(); count > 0 && !in.failed(); --count) {
    const auto block = in.get<block_record>();
    in.require(block.rows > 0 && block.rows <= block_rows_max);
    blocks_.push_back({.rows = static_cast<uint32_t>(block.rows),
                       .times = {.start = block.earliest, .end = block.latest + 1}});
  }
  while (in.has_more()) {
    const std::string name(in.take(in.get<uint32_t>()));
    columns_[name].record = in.get<column_record>();
  }
  if (in.failed())
    return fail(errc::damaged, "its footer is impossible");
  return {};
}

result<byte_buffer> segment_reader::read_extent(const extent& where) const {
  if (where.size > range_.size || where.offset > range_.size - where.size)
    return fail(errc::damaged, "it points past its end");
  byte_buffer bytes;
  TRY(file_->read(range_.offset + where.offset, {bytes.extend(where.size), where.size}));
  if (checksum(bytes.view()) != where.checksum)
    return fail(errc::damaged, "the {} bytes at {} fail their checksum", where.size,
                range_.offset + where.offset);
  return bytes;
}

result<page> segment_reader::read_page(const page_record& record) const {
  TRY_SET(byte_buffer bytes, blamed(read_extent(record.bytes)));
  return page{.record = record, .bytes = std::move(bytes)};
}

result<const page_record*> segment_reader::find_page(const stored_column& stored, uint32_t block) const {
  const std::scoped_lock lock(directories_mutex_);
  if (!stored.pages) {
    TRY_SET(const byte_buffer bytes, blamed(read_extent(stored.record.directory)));
    auto& pages = stored.pages.emplace(bytes.size() / sizeof(page_record));
    std::memcpy(pages.data(), bytes.data(), pages.size() * sizeof(page_record));
  }
  const auto& pages = *stored.pages;
  if (block < pages.size() && pages[block].block == block)
    return &pages[block];
  const auto found = std::ranges::lower_bound(pages, block, {}, &page_record::block);
  return found != pages.end() && found->block == block ? &*found : nullptr;
}

result<const page_record*> segment_reader::find_page(std::string_view name, uint32_t block) const {
  const auto found = columns_.find(name);
  return found == columns_.end() ? nullptr : find_page(found->second, block);
}

result<column_ptr> segment_reader::read(uint32_t block, std::string_view name) const {
  TRY_SET(const page_record* const record, find_page(name, block));
  if (record == nullptr)
    return null_column(blocks_[block].rows);
  TRY_SET(page stored, read_page(*record));
  TRY_SET(column cells, blamed(decode_page(std::move(stored), blocks_[block].rows)));
  return std::make_shared<const column>(std::move(cells));
}

result<column_ptr> segment_reader::read_few(uint32_t block, std::string_view name,
                                            std::span<const uint32_t> wanted) const {
  TRY_SET(const page_record* const record, find_page(name, block));
  if (record == nullptr || !is_in_pieces(record->coding))
    return nullptr;
  TRY_SET(page stored, read_page(*record));
  TRY_SET(column cells, blamed(decode_page_rows(std::move(stored), blocks_[block].rows, wanted)));
  return std::make_shared<const column>(std::move(cells));
}

result<column_ptr> segment_reader::read_leaves(uint32_t block, std::string_view name,
                                               std::span<const std::string> keys) const {
  TRY_SET(const page_record* const record, find_page(name, block));
  if (record == nullptr || record->coding != page_coding::paths)
    return nullptr;
  TRY_SET(const page stored, read_page(*record));
  return blamed(decode_document_leaves(stored, blocks_[block].rows, keys));
}

result<std::optional<column_stats>> segment_reader::stats(uint32_t block, std::string_view name) const {
  TRY_SET(const page_record* const record, find_page(name, block));
  if (record == nullptr)
    return column_stats{};
  return column_stats{.kind = record->kind, .cells = record->cells, .min = record->min, .max = record->max};
}

result<std::optional<row_list>> segment_reader::blocks_holding(std::string_view name,
                                                               std::span<const std::string> texts) const {
  const auto found = columns_.find(name);
  if (found == columns_.end())
    return row_list{};
  if (found->second.record.index.size == 0)
    return std::nullopt;
  const auto read = [&](const extent& where) { return read_extent(where); };
  TRY_SET(row_list blocks, blamed(look_up_values(found->second.record.index, texts, read)));
  return blocks;
}

result<std::vector<std::pair<std::string_view, page>>> segment_reader::read_pages(uint32_t block) const {
  std::vector<std::pair<std::string_view, page>> pages;
  for (const auto& [name, stored] : columns_) {
    TRY_SET(const page_record* const record, find_page(stored, block));
    if (record != nullptr) {
      TRY_SET(page one, read_page(*record));
      pages.emplace_back(name, std::move(one));
    }
  }
  return pages;
}

result<batch> segment_reader::read_block(uint32_t block) const {
  TRY_SET(auto pages, read_pages(block));
  batch rows{.rows = blocks_[block].rows};
  for (auto& [name, stored] : pages) {
    TRY_SET(column cells, blamed(decode_page(std::move(stored), rows.rows)));
    rows.set(name, std::make_shared<const column>(std::move(cells)));
  }
  return rows;
}

result<> segment_reader::verify() const {
  for (uint32_t block = 0; block < blocks_.size(); ++block)
    TRY(read_pages(block));
  const auto read = [&](const extent& where) { return read_extent(where); };
  for (const auto& [name, stored] : columns_)
    if (stored.record.index.size != 0)
      TRY(blamed(verify_value_index(stored.record.index, read)));
  return {};
}

}  // namespace freshet
