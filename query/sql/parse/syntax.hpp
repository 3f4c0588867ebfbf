#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/sql/parse/sql_error.hpp"

/// A statement as it was written. Nothing here knows a table, a type or a function.
///
/// An operator or a special form is a `call`. In this list `word` is a `symbol`, `[x]` may be absent.
///
/// | Name | Arguments | Note |
/// |---|---|---|
/// | AND, OR | a, b, c, ... | A chain is one call |
/// | NOT | x | Also around NOT IN, NOT LIKE, NOT BETWEEN and NOT SIMILAR TO |
/// | `= <> < <= > >= + - * / % ||` | a, b | != is <>. A chain is nested pairs |
/// | - | x | The sign of a number is in its literal, and +x is x |
/// | IS [NOT] NULL, TRUE or FALSE | x | UNKNOWN is NULL |
/// | IS [NOT] DISTINCT FROM | a, b | |
/// | BETWEEN, BETWEEN SYMMETRIC | x, low, high | |
/// | IN | x, a, b, ... or x, subquery | = ANY and <> ALL too |
/// | LIKE, ILIKE, SIMILAR TO | x, pattern, [escape] | |
/// | EXISTS | subquery | |
/// | CASE | when, then, ..., else | The else is NULL if not written |
/// | CASE OF | x, when, then, ..., else | A when of several values is ONE OF (a, b, ...) |
/// | CAST | x, type | |
/// | EXTRACT | word, x | |
/// | FLOOR, CEIL | x, [word] | CEILING is CEIL |
/// | TRIM | word, characters, x | BOTH, LEADING or TRAILING; ' ' if not written |
/// | SUBSTRING | x, from, [length] | |
/// | POSITION | needle, haystack, [from] | |
/// | OVERLAY | x, placing, from, [length] | |
/// | TIMESTAMPADD, TIMESTAMPDIFF | word, a, b | |
/// | ARRAY, ROW | a, b, ... | (a, b) is a ROW |
/// | ITEM | x, index | x[index] |
/// | JSON_VALUE | x, path, [type] | |
/// | JSON_OBJECT | key, value, ... | |
/// | COUNT | star | For COUNT(*) |
/// | CURRENT_TIMESTAMP, CURRENT_DATE, LOCALTIMESTAMP, LOCALTIME, CURRENT_TIME, PI | | Without brackets too |
/// | ROLLUP, CUBE, GROUPING SETS | a, b, ... | In GROUP BY, where () is a ROW of nothing |
/// | => | word, value | A named argument; the word keeps its case |
///
/// The word of a unit is singular: SQL_TSI_DAY and DAYS are DAY.
namespace freshet::sql {

struct query_syntax;
struct call_clauses;

/// Immutable, so it may be shared.
using query_syntax_ptr = std::shared_ptr<const query_syntax>;

enum class node_kind : uint8_t {
  null,
  boolean,    ///< `text` is TRUE or FALSE.
  integer,    ///< `text` is digits, perhaps after a minus. It may be too large for 64 bits.
  decimal,    ///< With a point.
  floating,   ///< With an exponent.
  string,     ///< `text` has no quotes or escapes left.
  timestamp,  ///< TIMESTAMP 'text', unchecked.
  date,       ///< DATE 'text', unchecked.
  time,       ///< TIME 'text', unchecked.
  interval,   ///< INTERVAL 'text' with any sign inside. `names` has the unit, or the two of `DAY TO SECOND`.
  parameter,  ///< `text` is the number of the `?`, from 0.
  name,       ///< `names` has the parts of `a.b.c`, in their case. `text` is the last.
  star,       ///< `names` has what stands before `.*`.
  symbol,     ///< `text` is a word of a special form, in capitals.
  /// `text` is in capitals, as in BIGINT, VARCHAR, DOUBLE or `VARCHAR ARRAY`. INT is INTEGER, and `arguments`
  /// has any precision and scale. For TYPE('COMPLEX<json>') it is what the quotes hold.
  type,
  call,      ///< `text` is the name, in capitals.
  subquery,  ///< `query`
};

/// An expression.
struct node {
  node_kind kind = node_kind::null;
  std::string text;
  text_span span;
  std::vector<node> arguments;
  std::vector<std::string> names;
  std::shared_ptr<const call_clauses> clauses;  ///< Null for a call that has none.
  query_syntax_ptr query;

  bool is_call(std::string_view name) const { return kind == node_kind::call && text == name; }
};

/// An alias, or another name in one part.
struct identifier {
  std::string text;
  text_span span;
};

struct order_syntax {
  node value;
  bool descending = false;
  std::optional<bool> nulls_first;
};

struct frame_edge {
  enum class side : uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
  side kind = side::current_row;
  node offset;  ///< For `preceding` and `following`.
};

struct frame_syntax {
  bool rows = false;  ///< Or else RANGE.
  frame_edge first;
  frame_edge last;  ///< The current row, if only one edge is written.
  text_span span;
};

struct window_syntax {
  std::optional<identifier> base;  ///< Of `OVER w` and `OVER (w ORDER BY x)`.
  std::vector<node> partition_by;
  std::vector<order_syntax> order_by;
  std::optional<frame_syntax> frame;
  text_span span;
};

struct call_clauses {
  bool distinct = false;
  bool ignore_nulls = false;
  std::vector<order_syntax> order_by;  ///< Inside the brackets, or of WITHIN GROUP.
  std::optional<node> filter;
  std::optional<window_syntax> over;
};

/// An expression with its alias, if it has one.
struct select_item {
  node value;
  std::optional<identifier> alias;
};

struct column_syntax {
  identifier name;
  node type;
};

/// `PIVOT (aggregates FOR columns IN (values))`, or `UNPIVOT (measures FOR columns IN (choices))`.
struct pivot_syntax {
  std::vector<select_item> measures;  ///< Aggregates, or names for UNPIVOT.
  std::vector<node> axes;             ///< The names after FOR.
  /// One of the IN list. PIVOT has `values` and perhaps an `alias`; UNPIVOT has `columns` and perhaps
  /// `values`.
  struct choice {
    std::vector<node> columns;
    std::vector<node> values;
    std::optional<identifier> alias;
  };
  std::vector<choice> choices;
  bool include_nulls = false;
};

enum class from_kind : uint8_t {
  table,     ///< `value` is its name.
  subquery,  ///< `query`
  function,  ///< `value` is the call in TABLE(...), as of APPEND or EXTERN.
  unnest,    ///< `value` is a call of UNNEST.
  join,      ///< Of the two `inputs`.
  pivot,     ///< Of the one of `inputs`.
  unpivot,
};

/// A comma is `cross`.
enum class join_word : uint8_t { inner, left, right, full, cross };

struct from_syntax {
  from_kind kind = from_kind::table;
  text_span span;
  node value;
  query_syntax_ptr query;
  std::vector<from_syntax> inputs;
  std::optional<identifier> alias;
  std::vector<identifier> column_aliases;
  std::vector<column_syntax> extend;
  bool lateral = false;
  bool with_ordinality = false;
  std::optional<node> as_of_time;     ///< FOR SYSTEM_TIME AS OF
  std::optional<node> as_of_version;  ///< FOR VERSION AS OF
  join_word join = join_word::inner;
  bool natural = false;
  std::optional<node> on;
  std::vector<identifier> using_columns;
  std::shared_ptr<const pivot_syntax> pivot;
};

struct select_syntax {
  bool distinct = false;
  std::vector<select_item> items;
  std::optional<from_syntax> from;
  std::optional<node> where;
  std::vector<node> group_by;  ///< Empty only without the clause.
  bool distinct_sets = false;  ///< GROUP BY DISTINCT.
  std::optional<node> having;
  struct named_window {
    identifier name;
    window_syntax window;
  };
  std::vector<named_window> windows;
};

struct with_syntax {
  identifier name;
  std::vector<identifier> columns;
  query_syntax_ptr query;
};

enum class query_form : uint8_t {
  select,     ///< `select`. `TABLE t` is `SELECT * FROM t`.
  values,     ///< Each of `rows` is a ROW.
  nested,     ///< One of `inputs`: a query in brackets with clauses of its own and more outside.
  unite,      ///< UNION of two or more `inputs`: a chain with the same `all` is one query.
  intersect,  ///< Likewise.
  except,     ///< Likewise: the first of `inputs` without each of the others.
};

struct query_syntax {
  query_form form = query_form::select;
  text_span span;
  std::vector<with_syntax> with;
  select_syntax select;
  std::vector<node> rows;
  std::vector<query_syntax_ptr> inputs;
  bool all = false;
  std::vector<order_syntax> order_by;
  std::optional<node> limit;   ///< An integer without a sign, or a parameter. FETCH too.
  std::optional<node> offset;  ///< Likewise.
};

/// What INSERT and REPLACE add to their query.
struct ingest_syntax {
  bool replace = false;
  node target;  ///< A name, or a call of EXTERN.
  std::vector<identifier> columns;
  std::optional<identifier> export_format;  ///< AS CSV
  bool overwrite_all = false;
  std::optional<node> overwrite_where;
  /// A symbol (HOUR, DAY, ..., and ALL for ALL TIME too), a string, or a call of FLOOR or TIME_FLOOR.
  std::optional<node> partitioned_by;
  std::vector<order_syntax> clustered_by;
  text_span span;
};

/// `SET name = value;` with a literal, or an ARRAY of them.
struct setting_syntax {
  identifier name;
  node value;
};

struct statement_syntax {
  std::vector<setting_syntax> settings;
  bool explain = false;
  std::optional<ingest_syntax> ingest;
  query_syntax_ptr query;
  uint32_t parameters = 0;  ///< How many `?` it has.
};

}  // namespace freshet::sql
