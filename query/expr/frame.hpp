#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "query/expr/expression.hpp"
#include "query/expr/values.hpp"
#include "query/nested/path.hpp"

namespace freshet::expr::core {

/// Something that a term reads.
struct slot {
  enum class role : uint8_t {
    column,
    one_value,  ///< Of a string column that may hold several.
    variable,
  };

  role is = role::column;
  uint32_t number = 0;

  auto operator<=>(const slot&) const = default;
};

struct input_column {
  std::string name;
  value_type type = value_type::unknown;
  bool holds_sketches = false;  ///< They are read as text, in base64.
  nested_path path;             ///< If it has steps, the input is what lies there in the column's documents.
};

/// The rows that terms are evaluated for: a block's, or rows made from those of another frame, such as one
/// for each element of an array.
class frame {
public:
  /// The block may be null if no column is read.
  frame(workspace& space, const expression_input* block, std::span<const input_column> inputs)
      : space_(space), block_(block), inputs_(inputs) {}
  /// `origins` gives the outer row of each row. They must not fall if an outer slot is read.
  frame(const frame& outer, row_span origins) : space_(outer.space_), outer_(&outer), origins_(origins) {}

  workspace& space() const { return space_; }
  /// Gives a slot a value for each row.
  void set(slot named, values given) { own_.emplace_back(named, std::move(given)); }
  result<values> read(slot named, row_span rows) const;

private:
  struct typed_column {
    column_ptr stored;
    column_ptr seen;  ///< As its type sees it.
  };

  result<values> read_column(const input_column& input, row_span rows) const;

  workspace& space_;
  const expression_input* block_ = nullptr;
  std::span<const input_column> inputs_;
  mutable std::map<const input_column*, typed_column> typed_;
  const frame* outer_ = nullptr;
  row_span origins_;
  std::vector<std::pair<slot, values>> own_;
};

}  // namespace freshet::expr::core
