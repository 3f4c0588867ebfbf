#include "segment/gather.hpp"

#include <algorithm>
#include <map>

#include "segment/block_source.hpp"
#include "segment/column_builder.hpp"
#include "segment/text_index.hpp"

namespace freshet {
namespace {

/// The rows that one source gives.
struct source_use {
  const batch* source = nullptr;
  row_list rows;
  row_list targets;  ///< Where each of `rows` goes.

  /// Where a row of the source goes, or `no_cell`. The table is made when first needed.
  uint32_t target_of(uint32_t row) {
    if (target_by_row.empty()) {
      target_by_row.assign(source->rows, column::no_cell);
      for (size_t index = 0; index < rows.size(); ++index)
        target_by_row[rows[index]] = targets[index];
    }
    return target_by_row[row];
  }
  row_list target_by_row;
};

/// One source's column of the name that is being gathered.
struct column_part {
  const column* cells;
  source_use* use;
};

struct cell_pick {
  uint32_t part;
  uint32_t cell;
};

/// The cells of the gathered column, in order, and their rows.
struct cell_picks {
  raw_vector<cell_pick> cells;
  row_list positions;  ///< Empty if every row has a cell.
};

std::vector<source_use> uses_of(std::span<const batch_ptr> sources, std::span<const row_ref> rows) {
  std::vector<source_use> uses;
  row_list use_by_source(sources.size(), column::no_cell);
  for (uint32_t target = 0; target < rows.size(); ++target) {
    uint32_t& index = use_by_source[rows[target].source];
    if (index == column::no_cell) {
      index = static_cast<uint32_t>(uses.size());
      uses.push_back({.source = sources[rows[target].source].get()});
    }
    uses[index].rows.push_back(rows[target].row);
    uses[index].targets.push_back(target);
  }
  return uses;
}

/// Calls `visit(target, cell)` for each cell that the part gives.
template <class Visit>
void each_taken_cell(const column_part& part, Visit visit) {
  const column& cells = *part.cells;
  source_use& use = *part.use;
  if (cells.full()) {
    for (size_t index = 0; index < use.rows.size(); ++index)
      visit(use.targets[index], use.rows[index]);
  } else if (cells.cells <= use.rows.size() * 8) {
    for (uint32_t cell = 0; cell < cells.cells; ++cell)
      if (const uint32_t target = use.target_of(cells.positions[cell]); target != column::no_cell)
        visit(target, cell);
  } else {
    for (size_t index = 0; index < use.rows.size(); ++index) {
      const auto found = std::ranges::lower_bound(cells.positions, use.rows[index]);
      if (found != cells.positions.end() && *found == use.rows[index])
        visit(use.targets[index], static_cast<uint32_t>(found - cells.positions.begin()));
    }
  }
}

/// Orders cells by their targets: through a table of all rows, and a bit for each that is filled.
class cell_picker {
public:
  explicit cell_picker(uint32_t rows) : by_target_(rows), filled_((rows + 63) / 64) {}

  cell_picks pick(std::span<const column_part> parts) {
    size_t count = 0;
    for (uint32_t part = 0; part < parts.size(); ++part)
      each_taken_cell(parts[part], [&](uint32_t target, uint32_t cell) {
        by_target_[target] = {.part = part, .cell = cell};
        filled_[target / 64] |= uint64_t{1} << (target % 64);
        ++count;
      });
    cell_picks picks;
    if (count == by_target_.size()) {
      picks.cells = by_target_;
    } else {
      picks.cells.reserve(count);
      picks.positions.reserve(count);
      for (uint32_t word = 0; word < filled_.size(); ++word)
        for (uint64_t bits = filled_[word]; bits != 0; bits &= bits - 1) {
          picks.positions.push_back((word * 64) + static_cast<uint32_t>(std::countr_zero(bits)));
          picks.cells.push_back(by_target_[picks.positions.back()]);
        }
    }
    std::ranges::fill(filled_, 0);
    return picks;
  }

private:
  raw_vector<cell_pick> by_target_;
  std::vector<uint64_t> filled_;
};

template <class T>
raw_vector<T> gather_numbers(std::span<const column_part> parts, const cell_picks& picks,
                             raw_vector<T> column::* numbers) {
  raw_vector<T> out(picks.cells.size());
  std::ranges::transform(picks.cells, out.begin(),
                         [&](cell_pick pick) { return (parts[pick.part].cells->*numbers)[pick.cell]; });
  return out;
}

/// Joins the parts' dictionaries, and hashes each entry that is used only once.
void gather_ids(std::span<const column_part> parts, const cell_picks& picks, column& out) {
  constexpr uint16_t unseen = UINT16_MAX;
  std::vector<std::pair<const uint16_t*, size_t>> ids_and_start;
  size_t entries = 0;
  for (const auto& part : parts) {
    ids_and_start.emplace_back(part.cells->ids.data(), entries);
    entries += part.cells->texts.size();
  }
  std::vector<uint16_t> new_ids(entries, unseen);
  thread_local text_index index;
  index.clear();
  out.ids.resize(picks.cells.size());
  std::ranges::transform(picks.cells, out.ids.begin(), [&](cell_pick pick) {
    const auto [ids, start] = ids_and_start[pick.part];
    uint16_t& id = new_ids[start + ids[pick.cell]];
    if (id == unseen)
      id = static_cast<uint16_t>(index.intern(parts[pick.part].cells->text(pick.cell), out.texts));
    return id;
  });
}

void gather_plain_texts(std::span<const column_part> parts, const cell_picks& picks, column& out) {
  const auto text_of = [&](cell_pick pick) { return parts[pick.part].cells->texts[pick.cell]; };
  out.texts.starts.resize(picks.cells.size() + 1);
  uint32_t bytes = 0;
  std::ranges::transform(picks.cells, out.texts.starts.begin() + 1, [&](cell_pick pick) {
    return bytes += static_cast<uint32_t>(text_of(pick).size());
  });
  out.texts.bytes.room(bytes);
  for (const auto pick : picks.cells)
    out.texts.bytes.append_padded(text_of(pick));
}

/// For parts that differ in kind or in having a dictionary.
column_ptr gather_mixed(std::span<const column_part> parts, const cell_picks& picks, uint32_t rows) {
  column_builder builder;
  for (uint32_t index = 0; index < picks.cells.size(); ++index)
    builder.add_from(picks.positions.empty() ? index : picks.positions[index],
                     *parts[picks.cells[index].part].cells, picks.cells[index].cell);
  return builder.finish(rows);
}

column_ptr gather_column(std::span<const column_part> parts, const cell_picks& picks, uint32_t rows) {
  const column& first = *parts.front().cells;
  const bool alike = std::ranges::all_of(parts, [&](const column_part& part) {
    return part.cells->kind == first.kind && part.cells->has_dictionary() == first.has_dictionary();
  });
  // A few cells cannot show that values repeat, so the builder gets to look again.
  const bool surely_plain =
      std::ranges::any_of(parts, [](const auto& part) { return part.cells->cells >= 1024; });
  if (!alike || (first.holds_texts() && !first.has_dictionary() && !surely_plain))
    return gather_mixed(parts, picks, rows);

  column out{.kind = first.kind, .rows = rows, .cells = static_cast<uint32_t>(picks.cells.size())};
  if (first.kind == cell_kind::longs)
    out.longs = gather_numbers(parts, picks, &column::longs);
  else if (!first.holds_texts())
    out.doubles = gather_numbers(parts, picks, &column::doubles);
  else if (first.has_dictionary())
    gather_ids(parts, picks, out);
  else
    gather_plain_texts(parts, picks, out);
  out.positions = picks.positions;
  return std::make_shared<const column>(std::move(out));
}

}  // namespace

batch gather(std::span<const batch_ptr> sources, std::span<const row_ref> rows) {
  auto uses = uses_of(sources, rows);
  if (uses.size() == 1 && rows.size() == uses[0].source->rows && uses[0].rows == uses[0].targets)
    return *uses[0].source;

  std::map<std::string_view, std::vector<column_part>> parts_by_name;
  for (auto& use : uses)
    for (const auto& [name, cells] : use.source->columns)
      if (cells->cells > 0)
        parts_by_name[name].push_back({.cells = cells.get(), .use = &use});

  batch out{.rows = static_cast<uint32_t>(rows.size())};
  cell_picker picker(out.rows);
  // The columns that have a cell in every row of every source share their picks.
  cell_picks of_full;
  cell_picks of_other;
  for (const auto& [name, parts] : parts_by_name) {
    const bool full =
        parts.size() == uses.size() && std::ranges::all_of(parts, &column::full, &column_part::cells);
    cell_picks& picks = full ? of_full : of_other;
    if (!full || picks.cells.empty())
      picks = picker.pick(parts);
    if (!picks.cells.empty())
      out.columns.push_back({.name = std::string(name), .cells = gather_column(parts, picks, out.rows)});
  }
  return out;
}

}  // namespace freshet
