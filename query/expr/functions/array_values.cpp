#include "query/expr/functions/array_values.hpp"

#include "query/cast.hpp"
#include "query/expr/nesting.hpp"

namespace freshet::expr {

value_type item_type(cell_view item) {
  return item.tag() >= cell_tag::array ? value_type::json : item.type();
}

value_type items_type(value_type declared, cell_view value) {
  value_type common = declared == value_type::json ? value_type::unknown : element_type(declared);
  each_item(value, [&](cell_view item) { common = widest(common, item_type(item)); });
  return common;
}

void limited_value::add(cell_view value, value_type type) {
  if (!too_large())
    write_cast(writer(), value, type);
}

result<> limited_value::move_to(cell_writer out) const {
  if (too_large())
    return refuse_large_value();
  const cell_view made(bytes_.data());
  if (nests_beyond(made, json_depth_max))
    return fail(errc::over_limit, "the result nests deeper than {} levels", json_depth_max);
  out.add_cell(made);
  return {};
}

std::unexpected<error> refuse_large_value() {
  return fail(errc::over_limit, "the result passes the limit of {} bytes for one value", value_bytes_max);
}

}  // namespace freshet::expr
