#pragma once

#include <span>
#include <string_view>

#include "base/error.hpp"
#include "segment/column.hpp"
#include "segment/format/records.hpp"

/// A page's texts, end to end, in pieces that are compressed apart. So a few texts can be read without the
/// rest, and LZ4 finds the matches of four bytes that it passes over in a larger input.
namespace freshet {

/// The coding is `lz4_pieces` or `zstd_pieces`, here and below.
void put_text_pieces(byte_buffer& out, std::string_view text, page_coding coding);

/// `size` is that of the whole text.
result<byte_buffer> whole_text(std::string_view pieces, size_t size, page_coding coding);

/// The texts at these places of a list whose bytes are still in pieces.
result<text_list> some_texts(const text_list& coded, std::span<const uint32_t> places, page_coding coding);

}  // namespace freshet
