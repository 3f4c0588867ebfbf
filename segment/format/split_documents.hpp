#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "segment/column.hpp"

namespace freshet {

/// One path of keys that some document of a column has.
struct document_member {
  uint16_t parent = 0;  ///< Its place among the members, where it comes earlier.
  bool holds_objects = false;
  std::string_view key;
  /// The scalars and arrays that lie at the path, in order, with a row for each. Null if there are none.
  column_ptr leaves;
};

/// A column of documents as a column for each path, so that like values lie together and no key is repeated.
struct split_documents {
  /// For each document, which members it has and in what order. It has the rows of the whole column.
  column_ptr shapes;
  /// The first is the document itself.
  std::vector<document_member> members;
};

/// Empty where it would not pay, or a key is in an object twice. The keys point into the column.
std::optional<split_documents> split_by_path(const column& documents);

/// Gives back every byte of the documents. Empty if the parts do not fit each other.
std::optional<column> join_paths(const split_documents& parts);

/// The rows in which a member is a scalar or an array.
row_list rows_with_leaf(const column& shapes, uint16_t member);

}  // namespace freshet
