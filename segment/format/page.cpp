#include "segment/format/page.hpp"

#include <algorithm>
#include <ranges>

#include <lz4.h>

#include "segment/format/bit_packing.hpp"
#include "segment/format/decimal_reals.hpp"
#include "segment/format/document_page.hpp"
#include "segment/format/text_pieces.hpp"

namespace freshet {
namespace {

/// A smaller page is not worth a try.
constexpr size_t compressed_bytes_min = 128;

bool holds_reals(cell_kind kind) {
  return kind == cell_kind::floats || kind == cell_kind::doubles;
}

page_coding put_values(byte_buffer& out, const column& cells) {
  if (holds_reals(cells.kind) && pack_decimals(out, cells.doubles, cells.kind))
    return page_coding::decimals;
  switch (cells.kind) {
    case cell_kind::longs:
      pack_integers<int64_t>(out, cells.longs);
      break;
    case cell_kind::floats:
      for (const double value : cells.doubles)
        out.put(static_cast<float>(value));
      break;
    case cell_kind::doubles:
      for (const double value : cells.doubles)
        out.put(value);
      break;
    default:
      pack_integers<uint32_t>(out, cells.texts.starts);
      if (cells.has_dictionary())
        pack_integers<uint16_t>(out, cells.ids);
  }
  return page_coding::plain;
}

template <class Stored>
raw_vector<double> take_reals(byte_reader& in, size_t count) {
  const std::string_view bytes = in.take(count * sizeof(Stored));
  raw_vector<double> values(bytes.size() / sizeof(Stored));
  for (size_t index = 0; index < values.size(); ++index)
    values[index] = load<Stored>(bytes.data() + (index * sizeof(Stored)));
  return values;
}

template <class T>
raw_vector<T> take_integers(byte_reader& in, size_t count) {
  raw_vector<T> values(count);
  unpack_integers<T>(in, values);
  return values;
}

/// Whether each value is `apart` or more above the one before. It never stops early, so that it vectorises.
bool rises(std::span<const uint32_t> values, uint32_t apart) {
  uint32_t falls = 0;
  for (size_t index = 1; index < values.size(); ++index)
    falls |= static_cast<uint32_t>(values[index] < values[index - 1] + apart);
  return falls == 0;
}

void take_texts(byte_reader& in, const page_record& record, column& out) {
  const size_t count = record.dictionary_size > 0 ? record.dictionary_size : record.cells;
  out.texts.starts = take_integers<uint32_t>(in, count + 1);
  in.require(rises(out.texts.starts, 0));
  if (record.dictionary_size > 0) {
    out.ids = take_integers<uint16_t>(in, record.cells);
    uint16_t most = 0;
    for (const uint16_t id : out.ids)
      most = std::max(most, id);
    in.require(most < count);
  }
}

result<byte_buffer> decompressed(page stored) {
  const size_t size = stored.record.plain_size;
  if (size == stored.bytes.size())
    return std::move(stored.bytes);
  byte_buffer plain;
  if (std::cmp_not_equal(LZ4_decompress_safe(stored.bytes.data(), plain.extend(size),
                                             static_cast<int>(stored.bytes.size()), static_cast<int>(size)),
                         size))
    return fail(errc::damaged, "a page does not decompress");
  return plain;
}

/// Appends what follows the texts, and tells how it coded the values.
page_coding put_after_texts(byte_buffer& out, const column& cells) {
  const auto text_bytes = static_cast<uint32_t>(out.size());
  if (!cells.full())
    pack_integers<uint32_t>(out, cells.positions);
  const page_coding coding = put_values(out, cells);
  out.put(text_bytes);
  return coding;
}

page page_of(const column& cells, byte_buffer plain, page_coding coding) {
  const column_stats stats = stats_of(cells);
  return {
      .record = {.min = stats.min,
                 .max = stats.max,
                 .plain_size = static_cast<uint32_t>(plain.size()),
                 .cells = static_cast<uint16_t>(cells.cells),
                 .dictionary_size = static_cast<uint16_t>(cells.has_dictionary() ? cells.texts.size() : 0),
                 .kind = cells.kind,
                 .coding = coding},
      .bytes = std::move(plain)};
}

byte_buffer room_for_page(const column& cells) {
  byte_buffer plain;
  plain.room(cells.texts.bytes.size() + (size_t{cells.cells} * 10));
  return plain;
}

page encode_in_pieces(const column& cells, page_coding coding) {
  byte_buffer plain = room_for_page(cells);
  put_text_pieces(plain, cells.texts.bytes.view(), coding);
  put_after_texts(plain, cells);
  return page_of(cells, std::move(plain), coding);
}

/// Compression must save a fifth to be worth undoing at each read.
bool is_worth_undoing(size_t compressed, size_t plain) {
  return compressed * 5 <= plain * 4;
}

bool pieces_pay(const page& coded, const column& cells) {
  const auto text_bytes = load<uint32_t>(coded.bytes.view().end() - sizeof(uint32_t));
  return is_worth_undoing(text_bytes, cells.texts.bytes.size());
}

/// A column whose texts are still as they were stored.
result<column> decode_all_but_texts(page stored, uint32_t rows) {
  const page_record record = stored.record;
  const bool coding_fits = record.coding == page_coding::plain ||
                           (record.coding == page_coding::decimals && holds_reals(record.kind)) ||
                           (is_in_pieces(record.coding) && record.kind >= cell_kind::strings);
  if (record.cells == 0 || record.cells > rows || record.kind > cell_kind::tagged || !coding_fits ||
      record.plain_size < sizeof(uint32_t))
    return fail(errc::damaged, "a page's record is impossible");
  TRY_SET(byte_buffer plain, decompressed(std::move(stored)));
  const size_t body_size = plain.size() - sizeof(uint32_t);
  const auto text_bytes = load<uint32_t>(plain.data() + body_size);
  byte_reader in(plain.view().substr(0, body_size));
  in.take(text_bytes);

  column out{.kind = record.kind, .rows = rows, .cells = record.cells};
  if (!out.full()) {
    out.positions = take_integers<uint32_t>(in, out.cells);
    in.require(out.positions.back() < rows && rises(out.positions, 1));
  }
  if (out.kind == cell_kind::longs)
    out.longs = take_integers<int64_t>(in, out.cells);
  else if (record.coding == page_coding::decimals)
    out.doubles = unpack_decimals(in, out.cells, out.kind);
  else if (out.kind == cell_kind::floats)
    out.doubles = take_reals<float>(in, out.cells);
  else if (out.kind == cell_kind::doubles)
    out.doubles = take_reals<double>(in, out.cells);
  else
    take_texts(in, record, out);
  in.require(is_in_pieces(record.coding) || out.texts.starts.back() == text_bytes);
  if (in.failed() || in.has_more())
    return fail(errc::damaged, "a page does not match its record");
  if (out.holds_texts()) {
    plain.truncate(text_bytes);
    out.texts.bytes = std::move(plain);
  }
  return out;
}

}  // namespace

page encode_page(const column& cells) {
  // Texts come first, so that a reader can keep the buffer that it decompressed into.
  byte_buffer plain = room_for_page(cells);
  plain.append(cells.texts.bytes.view());
  const page_coding coding = put_after_texts(plain, cells);
  page out = page_of(cells, std::move(plain), coding);
  if (out.bytes.size() < compressed_bytes_min)
    return out;
  byte_buffer packed;
  const int size = static_cast<int>(out.bytes.size());
  const int bound = LZ4_compressBound(size);
  const auto compressed = static_cast<size_t>(
      LZ4_compress_default(out.bytes.data(), packed.extend(static_cast<size_t>(bound)), size, bound));
  if (compressed > 0 && is_worth_undoing(compressed, out.bytes.size())) {
    packed.truncate(compressed);
    out.bytes = std::move(packed);
  }
  return out;
}

page column_encoder::encode(const column& cells) {
  // Below this, setting up Zstandard's tables at each read costs more than the bytes are worth.
  constexpr size_t text_bytes_least = size_t{8} << 10U;
  // Longer texts share phrases across the whole page, and are quicker to search in one piece.
  constexpr size_t short_text_bytes = 40;
  constexpr int pages_between_trials = 16;
  if (const auto parts = split_by_path(cells))
    return encode_document_page(*parts, paths_);
  const size_t text_bytes = cells.texts.bytes.size();
  if (text_bytes < text_bytes_least)
    return encode_page(cells);
  if (pages_without_lz4_ == 0) {
    const bool short_texts = text_bytes <= cells.texts.size() * short_text_bytes;
    page coded = short_texts ? encode_in_pieces(cells, page_coding::lz4_pieces) : encode_page(cells);
    if (short_texts ? pieces_pay(coded, cells) : coded.bytes.size() < coded.record.plain_size)
      return coded;
    pages_without_lz4_ = pages_between_trials;
  }
  --pages_without_lz4_;
  page coded = encode_in_pieces(cells, page_coding::zstd_pieces);
  return pieces_pay(coded, cells) ? std::move(coded) : encode_page(cells);
}

result<column> decode_page(page stored, uint32_t rows) {
  const page_coding coding = stored.record.coding;
  if (coding == page_coding::paths)
    return decode_document_page(stored, rows);
  TRY_SET(column out, decode_all_but_texts(std::move(stored), rows));
  if (is_in_pieces(coding)) {
    TRY_SET(out.texts.bytes, whole_text(out.texts.bytes.view(), out.texts.starts.back(), coding));
  }
  return out;
}

result<column> decode_page_rows(page stored, uint32_t rows, std::span<const uint32_t> wanted) {
  const page_coding coding = stored.record.coding;
  ENSURE(is_in_pieces(coding));
  TRY_SET(const column all, decode_all_but_texts(std::move(stored), rows));
  column out{.kind = all.kind, .rows = rows};
  row_list places;
  for (const auto [row, cell] : std::views::zip(wanted, all.cells_by_row(wanted)))
    if (cell != column::no_cell) {
      places.push_back(all.text_index(cell));
      out.positions.push_back(row);
    }
  TRY_SET(out.texts, some_texts(all.texts, places, coding));
  out.cells = out.texts.size();
  if (out.full())
    out.positions.clear();
  return out;
}

}  // namespace freshet
