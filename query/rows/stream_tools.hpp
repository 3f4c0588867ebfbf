#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "query/filter/filter.hpp"
#include "query/rows/row_query.hpp"
#include "query/sort/sort_key.hpp"
#include "query/virtual_columns.hpp"

/// Streams made of other streams. The run must outlive each of them.
namespace freshet {

/// Blocks that are at hand. Those without rows are passed over.
row_stream_ptr stream_of_blocks(std::vector<column_info> columns, std::vector<row_block> blocks);

/// Any thread may call it.
using block_change = std::function<result<row_block>(row_block)>;

/// Changes each block in a job, and keeps their order. A change may leave no rows.
row_stream_ptr changed_stream(query_run& run, row_stream_ptr input, std::vector<column_info> columns,
                              block_change change);

row_stream_ptr limited_stream(row_stream_ptr input, uint64_t offset, uint64_t limit);

/// Reads all the input and sorts it, on disk past its share of memory. Under a limit it holds few more rows
/// than it gives. Ties keep their order, and a key that names no column is null.
task<row_stream_ptr> sorted_stream(query_run& run, row_stream_ptr input, std::vector<sort_column> keys,
                                   uint64_t offset = 0, uint64_t limit = UINT64_MAX);

/// Reads all the input into a table, on disk past its share of memory. Of two columns with one name
/// the first counts.
task<view> view_of_stream(query_run& run, row_stream_ptr input);

/// Lets filters, expressions and aggregators read the blocks of a stream. Any thread may call it.
class stream_shape {
public:
  explicit stream_shape(std::vector<column_info> columns);

  /// Call it before any other.
  result<> add(const virtual_columns& computed) { return computed.add_to(segment_); }

  /// What to bind them to. It has no blocks.
  const opened_segment& segment() const { return segment_; }
  std::shared_ptr<const block_view> view_of(row_block block) const;

private:
  opened_segment segment_;
  std::shared_ptr<const std::map<std::string, size_t, std::less<>>> places_;
};

/// These rows of a block, in this order.
row_block rows_of(const row_block& block, std::span<const uint32_t> rows);

/// Collects a few rows from general values, each cast to its column's type. It is not for bulk.
class row_collector {
public:
  explicit row_collector(std::vector<column_info> columns) : columns_(std::move(columns)) {}

  /// A value for each column.
  void add(json::array row);
  row_stream_ptr finish() &&;

private:
  std::vector<column_info> columns_;
  std::vector<json::array> rows_;
};

}  // namespace freshet
