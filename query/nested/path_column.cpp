#include "query/nested/path_column.hpp"

#include <string>
#include <vector>

#include "query/block_view.hpp"
#include "segment/column_builder.hpp"
#include "segment/format/segment_reader.hpp"

namespace freshet {
namespace {

/// Null unless the block is a stored segment's, and the column is one of that segment's own.
result<column_ptr> stored_leaves(const expression_input& block, std::string_view name,
                                 std::span<const std::string> keys) {
  const auto* const view = dynamic_cast<const block_view*>(&block);
  if (view == nullptr || view->segment().computed.contains(name))
    return nullptr;
  const auto* const stored = dynamic_cast<const segment_reader*>(view->segment().source.get());
  return stored != nullptr ? stored->read_leaves(view->number(), name, keys) : nullptr;
}

/// Walks each entry of the dictionary once. Null unless it finds nothing but texts.
column_ptr texts_in_dictionary(const column& documents, const nested_path& path,
                               std::span<const uint32_t> wanted) {
  column made{.kind = cell_kind::strings, .rows = documents.rows};
  row_list new_ids(documents.texts.size(), column::no_cell);
  text_index index;
  for (uint32_t id = 0; id < new_ids.size(); ++id) {
    if (const auto found = find_at(cell_view(documents.texts[id]), path)) {
      if (found->tag() != cell_tag::string)
        return nullptr;
      new_ids[id] = index.intern_padded(found->as_text(), made.texts);
    }
  }
  const row_list cells = documents.cells_by_row(wanted);
  made.ids.resize(wanted.size());
  made.positions.resize(wanted.size());
  for (size_t place = 0; place < wanted.size(); ++place) {
    const uint32_t id =
        cells[place] == column::no_cell ? column::no_cell : new_ids[documents.ids[cells[place]]];
    made.ids[made.cells] = static_cast<uint16_t>(id);
    made.positions[made.cells] = wanted[place];
    made.cells += id != column::no_cell ? 1 : 0;
  }
  made.ids.resize(made.cells);
  made.positions.resize(made.full() ? 0 : made.cells);
  return made.cells == 0 ? null_column(made.rows) : std::make_shared<const column>(std::move(made));
}

column_ptr walked_column(const column_ptr& documents, const nested_path& path,
                         std::span<const uint32_t> wanted) {
  if (documents->kind != cell_kind::tagged)
    return path.empty() ? documents : null_column(documents->rows);
  if (documents->has_dictionary() && documents->texts.size() <= wanted.size())
    if (column_ptr texts = texts_in_dictionary(*documents, path, wanted))
      return texts;
  column_builder builder;
  std::vector<std::optional<std::optional<cell_view>>> walked(
      documents->has_dictionary() ? documents->texts.size() : 0);
  const row_list cells = documents->cells_by_row(wanted);
  for (size_t place = 0; place < wanted.size(); ++place) {
    if (cells[place] == column::no_cell)
      continue;
    const uint32_t index = documents->text_index(cells[place]);
    const auto walk = [&] { return find_at(cell_view(documents->texts[index]), path); };
    if (!walked.empty() && !walked[index])
      walked[index].emplace(walk());
    if (const auto found = walked.empty() ? walk() : *walked[index])
      builder.add_cell(wanted[place], *found);
  }
  return builder.finish(documents->rows);
}

}  // namespace

result<column_ptr> read_at_path(const expression_input& block, std::string_view name, const nested_path& path,
                                std::span<const uint32_t> wanted) {
  std::vector<std::string> keys;
  auto rest = path.begin();
  for (; rest != path.end() && std::holds_alternative<std::string>(*rest); ++rest)
    keys.push_back(std::get<std::string>(*rest));
  if (!keys.empty()) {
    TRY_SET(const column_ptr leaves, stored_leaves(block, name, keys));
    if (leaves)
      return walked_column(leaves, {rest, path.end()}, wanted);
  }
  TRY_SET(const column_ptr documents, block.read(name, wanted));
  return walked_column(documents, path, wanted);
}

}  // namespace freshet
