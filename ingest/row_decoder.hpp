#pragma once

#include <memory>
#include <vector>

#include "config/supervisor_spec.hpp"
#include "ingest/record_source.hpp"
#include "ingest/row_counts.hpp"
#include "segment/batch.hpp"
#include "segment/layout.hpp"

namespace freshet {

/// Rows of one time chunk, ready for its live index.
struct chunk_rows {
  interval chunk;
  /// From 1 to `block_rows_max` rows, in the order of their records. `__time` is floored to the query
  /// granularity. Each metric holds, in its own type, what the one row adds: 1 for a count.
  batch cells;
  /// Dimensions that the spec does not list, in the order in which they came, and the types of all
  /// automatic ones among these rows. It is meant for `layout::absorb`.
  std::vector<column_info> found;
  /// Empty, unless the rows are scattered over many chunks: then each row's. Such a block has any number of
  /// rows and no `chunk`, and is ready only after `deal_to_chunks`.
  std::vector<interval> row_chunks;

  bool scattered() const { return !row_chunks.empty(); }
};

/// A record that gave no rows for a fault of its own. If some of its rows were kept, the value is the rest.
struct rejected_record {
  lone_record source;
  std::string reason;
};

struct decoded_rows {
  /// Those of one chunk are in order.
  std::vector<chunk_rows> blocks;
  row_counts counts;
  std::vector<parse_error> errors;       ///< The last few, oldest first.
  std::vector<rejected_record> rejects;  ///< All of them, in the order of their records.
};

/// Turns records into rows by a spec. It is immutable, and any number of threads may use it at once.
class row_decoder {
public:
  static result<std::shared_ptr<const row_decoder>> make(const supervisor_spec& spec);
  virtual ~row_decoder() = default;

  /// The columns that the spec declares.
  virtual const layout_ptr& declared() const = 0;

  /// Does what `input_format::prepare` promises. Records are decoded only after it has said yes.
  virtual result<bool> prepare(const record_batch& records) const = 0;

  /// A bad record is counted, and never harms its neighbours. `now` places the rejection window.
  virtual decoded_rows decode(const record_batch& records, time_ms now) const = 0;
};

}  // namespace freshet
