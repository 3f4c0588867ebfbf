#include "segment/format/text_pieces.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include <lz4.h>
#include <zstd.h>

#include "segment/format/byte_reader.hpp"

namespace freshet {
namespace {

constexpr size_t text_piece_bytes = size_t{64} << 10U;

ZSTD_CCtx* zstd_compressor() {
  thread_local const auto context = [] {
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> made(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(made.get(), ZSTD_c_compressionLevel, 1);
    // These texts have few phrases in common. What is wanted is the short codes for frequent bytes.
    ZSTD_CCtx_setParameter(made.get(), ZSTD_c_minMatch, 7);
    return made;
  }();
  return context.get();
}

size_t compress_piece(std::string_view plain, std::span<char> out, page_coding coding) {
  if (coding == page_coding::lz4_pieces)
    return static_cast<size_t>(LZ4_compress_default(plain.data(), out.data(), static_cast<int>(plain.size()),
                                                    static_cast<int>(out.size())));
  return ZSTD_compress2(zstd_compressor(), out.data(), out.size(), plain.data(), plain.size());
}

/// Fills at least the first `needed` bytes of `out`, which has the piece's size.
bool decompress_piece(std::string_view piece, std::span<char> out, size_t needed, page_coding coding) {
  if (coding == page_coding::zstd_pieces) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                    ZSTD_freeDCtx);
    return ZSTD_decompressDCtx(context.get(), out.data(), out.size(), piece.data(), piece.size()) ==
           out.size();
  }
  const int wanted = static_cast<int>(needed);
  return LZ4_decompress_safe_partial(piece.data(), out.data(), static_cast<int>(piece.size()), wanted,
                                     wanted) == wanted;
}

size_t pieces_in(size_t size) {
  return (size + text_piece_bytes - 1) / text_piece_bytes;
}

/// A text of the whole size, of which only the first `needed` bytes of each piece are set.
result<byte_buffer> text_in_part(std::string_view pieces, size_t size, std::span<const size_t> needed,
                                 page_coding coding) {
  byte_reader in(pieces);
  // Each piece takes some bytes, which bounds what a wrong size can ask for.
  in.require(needed.size() * sizeof(uint32_t) <= pieces.size());
  byte_buffer text;
  text.extend(in.failed() ? 0 : size);
  std::span<char> rest(text.data(), text.size());
  for (const size_t bytes : needed) {
    const std::string_view piece = in.take(in.get<uint32_t>());
    const std::span<char> out = rest.first(std::min(rest.size(), text_piece_bytes));
    rest = rest.subspan(out.size());
    in.require(!in.failed() &&
               (bytes == 0 || decompress_piece(piece, out, std::min(bytes, out.size()), coding)));
  }
  if (in.failed() || in.has_more())
    return fail(errc::damaged, "a page's texts do not decompress");
  return text;
}

}  // namespace

void put_text_pieces(byte_buffer& out, std::string_view text, page_coding coding) {
  constexpr size_t room =
      std::max<size_t>(LZ4_COMPRESSBOUND(text_piece_bytes), ZSTD_COMPRESSBOUND(text_piece_bytes));
  for (size_t start = 0; start < text.size(); start += text_piece_bytes) {
    char* const piece = out.room(sizeof(uint32_t) + room) + sizeof(uint32_t);
    const size_t size = compress_piece(text.substr(start, text_piece_bytes), {piece, room}, coding);
    ENSURE(size > 0 && size <= room);
    out.put(static_cast<uint32_t>(size));
    out.end_at(piece + size);
  }
}

result<byte_buffer> whole_text(std::string_view pieces, size_t size, page_coding coding) {
  return text_in_part(pieces, size, std::vector<size_t>(pieces_in(size), text_piece_bytes), coding);
}

result<text_list> some_texts(const text_list& coded, std::span<const uint32_t> places, page_coding coding) {
  std::vector<size_t> needed(pieces_in(coded.starts.back()));
  for (const uint32_t place : places) {
    const size_t end = coded.starts[place + 1];
    for (size_t piece = coded.starts[place] / text_piece_bytes; piece < pieces_in(end); ++piece)
      needed[piece] = std::max(needed[piece], end - (piece * text_piece_bytes));
  }
  TRY_SET(const byte_buffer text, text_in_part(coded.bytes.view(), coded.starts.back(), needed, coding));
  text_list some;
  some.bytes.room(0);
  for (const uint32_t place : places)
    some.push_back(text.view().substr(coded.starts[place], coded.starts[place + 1] - coded.starts[place]));
  return some;
}

}  // namespace freshet
