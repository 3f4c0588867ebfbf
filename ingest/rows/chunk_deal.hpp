#pragma once

#include <vector>

#include "ingest/row_decoder.hpp"

namespace freshet {

/// The same rows in blocks of one chunk each, in their order. If no block is scattered, nothing changes.
///
/// A block costs about as much as twenty rows, so give it many scattered ones at once.
/// Limit: a discovered field that was only ever null among these rows is found in all their chunks, and one
/// that had values only in the chunks that got some.
std::vector<chunk_rows> deal_to_chunks(std::vector<chunk_rows> blocks);

}  // namespace freshet
