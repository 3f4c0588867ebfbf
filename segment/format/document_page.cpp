#include "segment/format/document_page.hpp"

#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "segment/format/byte_reader.hpp"

namespace freshet {
namespace {

/// Only paths with this much text are worth an encoder that learns from them.
constexpr size_t learned_path_bytes_least = size_t{8} << 10U;

/// What a page within a page keeps of its record. With no cells, there is no page.
struct inner_record {
  uint32_t size = 0;
  uint32_t plain_size = 0;
  uint16_t cells = 0;
  uint16_t dictionary_size = 0;
  cell_kind kind = cell_kind::strings;
  page_coding coding = page_coding::plain;
  uint16_t parent = 0;
};

static_assert(std::has_unique_object_representations_v<inner_record>);

struct inner_page {
  inner_record record;
  std::string_view bytes;

  static inner_page take_from(byte_reader& in) {
    const auto record = in.get<inner_record>();
    in.require(record.coding != page_coding::paths);
    return {.record = record, .bytes = in.take(record.size)};
  }

  result<column> decode(uint32_t rows) const {
    return decode_page({.record = {.plain_size = record.plain_size,
                                   .cells = record.cells,
                                   .dictionary_size = record.dictionary_size,
                                   .kind = record.kind,
                                   .coding = record.coding},
                        .bytes = byte_buffer(bytes)},
                       rows);
  }
};

void put_inner_page(byte_buffer& out, const page& inner, uint16_t parent) {
  out.put(inner_record{.size = static_cast<uint32_t>(inner.bytes.size()),
                       .plain_size = inner.record.plain_size,
                       .cells = inner.record.cells,
                       .dictionary_size = inner.record.dictionary_size,
                       .kind = inner.record.kind,
                       .coding = inner.record.coding,
                       .parent = parent});
  out.append(inner.bytes.view());
}

struct stored_member {
  bool holds_objects;
  std::string_view key;
  inner_page leaves;

  static stored_member take_from(byte_reader& in) {
    const auto size_and_flag = in.get<uint32_t>();
    return {.holds_objects = (size_and_flag & 1U) != 0,
            .key = in.take(size_and_flag >> 1U),
            .leaves = inner_page::take_from(in)};
  }
};

std::unexpected<error> misfit_paths() {
  return fail(errc::damaged, "the paths of a page of documents do not fit each other");
}

result<column> decode_shapes(const inner_page& shapes, const page_record& whole, uint32_t rows) {
  if (shapes.record.kind != cell_kind::strings || shapes.record.cells != whole.cells)
    return misfit_paths();
  return shapes.decode(rows);
}

}  // namespace

page encode_document_page(const split_documents& parts, std::map<std::string, column_encoder>& encoders) {
  page out;
  put_inner_page(out.bytes, encode_page(*parts.shapes), 0);
  for (const auto& [parent, holds_objects, key, leaves] : parts.members) {
    out.bytes.put(static_cast<uint32_t>((key.size() << 1U) | (holds_objects ? 1U : 0U)));
    out.bytes.append(key);
    page inner;
    if (leaves && leaves->kind == cell_kind::strings &&
        leaves->texts.bytes.size() >= learned_path_bytes_least)
      inner = encoders[fmt::format("{}.{}", parts.members[parent].key, key)].encode(*leaves);
    else if (leaves)
      inner = encode_page(*leaves);
    put_inner_page(out.bytes, inner, parent);
  }
  out.record = {.plain_size = static_cast<uint32_t>(out.bytes.size()),
                .cells = static_cast<uint16_t>(parts.shapes->cells),
                .kind = cell_kind::tagged,
                .coding = page_coding::paths};
  return out;
}

result<column> decode_document_page(const page& stored, uint32_t rows) {
  byte_reader in(stored.bytes.view());
  TRY_SET(column shapes, decode_shapes(inner_page::take_from(in), stored.record, rows));
  split_documents parts{.shapes = std::make_shared<const column>(std::move(shapes))};
  while (in.has_more()) {
    const auto [holds_objects, key, leaves] = stored_member::take_from(in);
    if (in.failed() || (!parts.members.empty() && leaves.record.parent >= parts.members.size()))
      return misfit_paths();
    parts.members.push_back({.parent = leaves.record.parent, .holds_objects = holds_objects, .key = key});
    if (leaves.record.cells > 0) {
      TRY_SET(column cells, leaves.decode(leaves.record.cells));
      parts.members.back().leaves = std::make_shared<const column>(std::move(cells));
    }
  }
  auto joined = join_paths(parts);
  if (in.failed() || !joined)
    return misfit_paths();
  return *std::move(joined);
}

result<column_ptr> decode_document_leaves(const page& stored, uint32_t rows,
                                          std::span<const std::string> keys) {
  byte_reader in(stored.bytes.view());
  const inner_page stored_shapes = inner_page::take_from(in);
  stored_member member = stored_member::take_from(in);
  uint16_t number = 0;
  // A member comes after its parent, so one pass finds the whole path.
  for (uint16_t parent = 0; !keys.empty() && in.has_more();) {
    member = stored_member::take_from(in);
    ++number;
    if (member.leaves.record.parent == parent && member.key == keys.front()) {
      parent = number;
      keys = keys.subspan(1);
    }
  }
  if (in.failed())
    return misfit_paths();
  if (keys.empty() && member.holds_objects)
    return nullptr;
  if (!keys.empty() || member.leaves.record.cells == 0)
    return null_column(rows);
  TRY_SET(const column shapes, decode_shapes(stored_shapes, stored.record, rows));
  TRY_SET(column leaves, member.leaves.decode(member.leaves.record.cells));
  leaves.rows = rows;
  leaves.positions = rows_with_leaf(shapes, number);
  if (leaves.positions.size() != leaves.cells)
    return misfit_paths();
  if (leaves.full())
    leaves.positions.clear();
  return std::make_shared<const column>(std::move(leaves));
}

}  // namespace freshet
