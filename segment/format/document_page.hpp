#pragma once

#include <map>
#include <span>
#include <string>

#include "segment/format/page.hpp"
#include "segment/format/split_documents.hpp"

/// A page of documents that holds a page for each path, so that a query decodes only the paths that it names.
namespace freshet {

/// `encoders` is kept from one page of the column to the next.
page encode_document_page(const split_documents& parts, std::map<std::string, column_encoder>& encoders);

result<column> decode_document_page(const page& stored, uint32_t rows);

/// The scalars and arrays at a path, in their documents' rows. Null if an object lies there in some row.
result<column_ptr> decode_document_leaves(const page& stored, uint32_t rows,
                                          std::span<const std::string> keys);

}  // namespace freshet
