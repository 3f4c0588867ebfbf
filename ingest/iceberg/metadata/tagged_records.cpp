#include "ingest/iceberg/metadata/tagged_records.hpp"

#include <algorithm>
#include <unordered_map>

#include "ingest/formats/avro/avro_definitions.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet::iceberg {
namespace {

constexpr size_t tagged_values_max = 2'000'000;
constexpr size_t tagged_depth_max = 16;
constexpr size_t tagged_step_bytes = size_t{1} << 20;

/// It writes each record over the last one, so that few need new memory.
class tagged_reader {
public:
  tagged_reader(const avro_node& root, const json::value& schema) : root_(root), definitions_(root, schema) {}

  result<const tagged_value*> read(avro_cursor& in) {
    values_ = 0;
    read_value(root_, in, record_, 0);
    if (in.failed())
      return fail(errc::damaged, "{}", in.fault());
    return &record_;
  }

private:
  void read_value(const avro_node& type, avro_cursor& in, tagged_value& out, size_t depth) {
    if (++values_ > tagged_values_max || depth > tagged_depth_max)
      in.refuse("it has too many values, or they nest too deep");
    if (in.failed())
      return;
    const avro_node& node = type.kind == avro_kind::choice ? *in.read_member(type).node : type;
    out.scalar = read_scalar(node, in);
    if (node.kind == avro_kind::record)
      read_fields(node, in, out, depth + 1);
    else if (node.kind == avro_kind::array || node.kind == avro_kind::map)
      read_items(node, in, out, depth + 1);
    else
      out.items.clear();
  }

  static decltype(tagged_value::scalar) read_scalar(const avro_node& node, avro_cursor& in) {
    switch (node.kind) {
      case avro_kind::boolean:
        return in.read_bool();
      case avro_kind::int32:
      case avro_kind::int64:
      case avro_kind::enumeration:
        return in.read_long();
      case avro_kind::float32:
        return double{in.read_plain<float>()};
      case avro_kind::float64:
        return in.read_plain<double>();
      case avro_kind::string:
      case avro_kind::bytes:
        return in.read_bytes();
      case avro_kind::fixed:
        return in.read_fixed(node.fixed_size);
      default:
        return {};
    }
  }

  void read_fields(const avro_node& node, avro_cursor& in, tagged_value& out, size_t depth) {
    std::vector<field_id>& ids = ids_[&node];
    if (ids.empty())
      for (const avro_member& member : node.members)
        ids.push_back(parse_small_id(definitions_.of(member)["field-id"], -1).value_or(-1));
    out.items.resize(ids.size());
    for (size_t index = 0; index < ids.size(); ++index) {
      out.items[index].id = ids[index];
      read_value(*node.members[index].node, in, out.items[index], depth);
    }
  }

  void read_items(const avro_node& node, avro_cursor& in, tagged_value& out, size_t depth) {
    size_t count = 0;
    for (uint64_t left = in.read_block_count(); left > 0 && !in.failed(); ++count) {
      if (node.kind == avro_kind::map)
        in.read_bytes();
      if (count == out.items.size())
        out.items.emplace_back();
      read_value(*node.members.front().node, in, out.items[count], depth);
      left = left > 1 ? left - 1 : in.read_block_count();
    }
    out.items.resize(count);
  }

  const avro_node& root_;
  avro_definitions definitions_;
  std::unordered_map<const avro_node*, std::vector<field_id>> ids_;
  tagged_value record_;
  size_t values_ = 0;
};

}  // namespace

const tagged_value& tagged_value::operator[](field_id wanted) const {
  static const tagged_value absent;
  const auto found = std::ranges::find(items, wanted, &tagged_value::id);
  return found == items.end() ? absent : *found;
}

result<> read_tagged_records(avro_block_file& file, const std::stop_token& stop,
                             const std::function<result<>(const tagged_value&)>& take) {
  TRY_SET(const avro_plan_ptr plan, compile_avro_plan(file.schema(), {}, {}));
  tagged_reader reader(*plan->root, file.schema());
  const auto read_record = [&](avro_cursor& in) -> result<> {
    TRY_SET(const tagged_value* const record, reader.read(in));
    return take(*record);
  };
  while (true) {
    TRY_SET(std::optional<avro_datums> datums, file.next(tagged_step_bytes));
    if (!datums)
      return {};
    while (!datums->ended()) {
      TRY(unless_reading_stopped(stop));
      TRY(datums->step(read_record));
    }
  }
}

}  // namespace freshet::iceberg
