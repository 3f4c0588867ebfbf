#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "query/expr/expression.hpp"
#include "segment/block_source.hpp"
#include "segment/layout.hpp"

namespace freshet {

using computed_columns = std::map<std::string, bound_expression_ptr, std::less<>>;

/// One opened live index or segment, as a query sees it.
struct opened_segment {
  /// It knows stored columns alone, so its statistics and indexes do not hold for a computed name.
  std::shared_ptr<const block_source> source;
  /// It lists the computed columns too.
  layout_ptr shape;
  /// Each hides the stored column of its name.
  computed_columns computed;

  /// `unknown` for a column that is absent or all null.
  value_type type_of(std::string_view name) const;
  column_types types() const {
    return [this](std::string_view name) { return type_of(name); };
  }
};

/// One block of a segment. A column is decoded or computed when first asked for, and kept.
/// Any thread may call it.
class block_view final : public expression_input {
public:
  block_view(std::shared_ptr<const opened_segment> segment, uint32_t block)
      : segment_(std::move(segment)), block_(block) {}

  const opened_segment& segment() const { return *segment_; }
  uint32_t number() const { return block_; }
  const block_info& info() const { return segment_->source->blocks()[block_]; }
  uint32_t rows() const override { return info().rows; }

  /// For all rows. Never null.
  result<column_ptr> read(std::string_view name) const;
  /// A computed column is worked out for the wanted rows alone, so no other can fail the query.
  /// Here they may be in any order.
  result<column_ptr> read(std::string_view name, std::span<const uint32_t> wanted) const override;
  /// `__time` as a long for every row. Subqueries and outer joins may give null times: such a row counts as
  /// being at the time within `info().times` that is nearest to zero.
  result<column_ptr> read_times() const;

private:
  struct kept_column {
    column_ptr cells;
    row_list known;  ///< The rows that it is right for. Empty for a stored column that was read whole.
  };

  result<column_ptr> read_stored(std::string_view name) const;
  result<column_ptr> read_stored(std::string_view name, std::span<const uint32_t> wanted) const;

  std::shared_ptr<const opened_segment> segment_;
  uint32_t block_;
  /// A computed column reads others.
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::string, kept_column, std::less<>> kept_;
};

}  // namespace freshet
