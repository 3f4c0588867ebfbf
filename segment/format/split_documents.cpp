#include "segment/format/split_documents.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "segment/column_builder.hpp"
#include "segment/text_index.hpp"

namespace freshet {
namespace {

/// A shape has a token of two bytes for each member: its number, and then what it is in two bits.
enum class member_form : uint8_t { leaf, object, null };
constexpr unsigned member_form_bits = 2;
constexpr size_t document_members_max = 4096;
/// A member's own page and entry cost about what this many repeats of its key do.
constexpr size_t leaves_a_member_least = 8;

uint16_t member_token(size_t member, member_form form) {
  return static_cast<uint16_t>((member << member_form_bits) | std::to_underlying(form));
}

template <class Visit>
void each_token(std::string_view shape, Visit visit) {
  for (size_t place = 0; place + sizeof(uint16_t) <= shape.size(); place += sizeof(uint16_t))
    visit(load<uint16_t>(shape.data() + place));
}

class document_splitter {
public:
  std::optional<split_documents> split(const column& documents) {
    column_builder shapes;
    for (uint32_t cell = 0; cell < documents.cells; ++cell) {
      shape_.clear();
      previous_ = 0;
      document_ = cell;
      add(0, cell_view(documents.text(cell)));
      if (refused_)
        return std::nullopt;
      shapes.add_padded_text(documents.row_of(cell), shape_.view());
    }
    if (members_.size() == 1 || leaves_.size() < members_.size() * leaves_a_member_least)
      return std::nullopt;
    build_leaves();
    return split_documents{.shapes = shapes.finish(documents.rows), .members = std::move(members_)};
  }

private:
  struct member_use {
    uint32_t document = UINT32_MAX;  ///< The last that had it.
    uint32_t leaves = 0;
    uint32_t follower = 0;  ///< The member that last came after it, which will likely do so again.
  };

  struct leaf {
    const char* cell;
    uint32_t member;
  };

  void add(uint32_t member, cell_view value) {
    refused_ |= std::exchange(uses_[member].document, document_) == document_;
    if (value.tag() == cell_tag::null) {
      shape_.put(member_token(member, member_form::null));
    } else if (value.tag() != cell_tag::object) {
      shape_.put(member_token(member, member_form::leaf));
      leaves_.push_back({.cell = value.bytes().begin(), .member = member});
      ++uses_[member].leaves;
    } else {
      shape_.put(member_token(member, member_form::object));
      members_[member].holds_objects = true;
      value.each_member([&](std::string_view key, cell_view inner) {
        if (!refused_)
          add(previous_ = member_at(member, key), inner);
      });
    }
  }

  uint32_t member_at(uint32_t parent, std::string_view key) {
    const uint32_t likely = uses_[previous_].follower;
    if (likely != 0 && members_[likely].parent == parent && members_[likely].key == key)
      return likely;
    path_.clear();
    path_.put(static_cast<uint16_t>(parent));
    path_.append_padded(key);
    const uint32_t member = index_.intern_padded(path_.view(), paths_) + 1;
    if (member == members_.size()) {
      members_.push_back({.parent = static_cast<uint16_t>(parent), .key = key});
      uses_.emplace_back();
      refused_ = members_.size() > document_members_max;
    }
    return uses_[previous_].follower = member;
  }

  void build_leaves() {
    row_list ends(uses_.size());
    std::transform_exclusive_scan(uses_.begin(), uses_.end(), ends.begin(), 0U, std::plus(),
                                  [](const member_use& use) { return use.leaves; });
    raw_vector<const char*> sorted(leaves_.size());
    for (const auto [cell, member] : leaves_)
      sorted[ends[member]++] = cell;
    for (size_t member = 0; member < members_.size(); ++member) {
      column_builder builder;
      const uint32_t count = uses_[member].leaves;
      for (uint32_t row = 0; row < count; ++row) {
        const cell_view value(sorted[ends[member] - count + row]);
        if (value.tag() == cell_tag::string)
          builder.add_padded_text(row, value.as_text());
        else
          builder.add_cell(row, value);
      }
      if (count > 0)
        members_[member].leaves = builder.finish(count);
    }
  }

  std::vector<document_member> members_{1};
  std::vector<member_use> uses_{1};
  raw_vector<leaf> leaves_;
  text_index index_;
  text_list paths_;  ///< A parent's number and a key, for each member but the first.
  byte_buffer path_;
  byte_buffer shape_;
  uint32_t document_ = 0;
  uint32_t previous_ = 0;
  bool refused_ = false;
};

class document_joiner {
public:
  explicit document_joiner(const std::vector<document_member>& members) {
    for (const document_member& member : members) {
      if (!cursors_.empty())
        cell_writer(keys_.bytes).add_text(member.key);
      keys_.end_text();
      cursors_.push_back({.leaves = member.leaves.get(),
                          .count = member.leaves ? member.leaves->cells : 0,
                          .depth = cursors_.empty() ? 0 : cursors_[member.parent].depth + 1});
    }
    keys_.bytes.room(0);
  }

  /// Whether the shape fits the members.
  bool write(std::string_view shape, byte_buffer& out) {
    bool fits = !shape.empty();
    each_token(shape, [&](uint16_t token) { fits = fits && write_member(token, out); });
    close_to(0, out);
    return fits;
  }

private:
  struct cursor {
    const column* leaves;
    uint32_t count;
    uint32_t depth;
    uint32_t next = 0;
  };

  void close_to(size_t depth, byte_buffer& out) {
    for (; opened_.size() > depth; opened_.pop_back())
      cell_writer(out).close(opened_.back());
  }

  bool write_member(uint16_t token, byte_buffer& out) {
    const size_t member = token >> member_form_bits;
    if (member >= cursors_.size() || cursors_[member].depth > opened_.size())
      return false;
    cursor& at = cursors_[member];
    close_to(at.depth, out);
    out.append_padded(keys_[member]);
    if (token == member_token(member, member_form::object))
      opened_.push_back(cell_writer(out).open(cell_tag::object));
    else if (token == member_token(member, member_form::null))
      cell_writer(out).add_null();
    else if (at.next < at.count)
      write_leaf(*at.leaves, at.next++, out);
    else
      return false;
    return true;
  }

  static void write_leaf(const column& leaves, uint32_t cell, byte_buffer& out) {
    if (leaves.kind == cell_kind::strings)
      cell_writer(out).add_padded_text(leaves.text(cell));
    else if (leaves.kind == cell_kind::longs)
      cell_writer(out).add_long(leaves.longs[cell]);
    else if (leaves.kind == cell_kind::tagged)
      out.append_padded(leaves.text(cell));
    else
      cell_writer(out).add_double(leaves.doubles[cell]);
  }

  std::vector<cursor> cursors_;
  text_list keys_;  ///< As tagged cells.
  std::vector<size_t> opened_;
};

}  // namespace

std::optional<split_documents> split_by_path(const column& documents) {
  // A dictionary already holds each document once.
  if (documents.kind != cell_kind::tagged || documents.has_dictionary())
    return std::nullopt;
  for (uint32_t cell = 0; cell < documents.cells; ++cell)
    if (cell_view(documents.texts[cell]).tag() == cell_tag::object)
      return document_splitter().split(documents);
  return std::nullopt;
}

std::optional<column> join_paths(const split_documents& parts) {
  const column& shapes = *parts.shapes;
  column joined{
      .kind = cell_kind::tagged, .rows = shapes.rows, .cells = shapes.cells, .positions = shapes.positions};
  joined.texts.starts.reserve(shapes.cells + 1);
  document_joiner joiner(parts.members);
  // The first documents tell about how much room all will take.
  const uint32_t sample = (shapes.cells / 16) + 1;
  for (uint32_t cell = 0; cell < shapes.cells; ++cell) {
    if (cell == sample)
      joined.texts.bytes.room(joined.texts.bytes.size() * 16);
    if (!joiner.write(shapes.text(cell), joined.texts.bytes))
      return std::nullopt;
    joined.texts.end_text();
  }
  return joined;
}

row_list rows_with_leaf(const column& shapes, uint16_t member) {
  const uint16_t wanted = member_token(member, member_form::leaf);
  raw_vector<uint32_t> has_leaf(shapes.texts.size(), 0);
  for (uint32_t shape = 0; shape < has_leaf.size(); ++shape)
    each_token(shapes.texts[shape], [&](uint16_t token) { has_leaf[shape] |= token == wanted ? 1 : 0; });
  if (!shapes.full() && !std::ranges::contains(has_leaf, 0U))
    return shapes.positions;
  row_list rows(shapes.cells);
  uint32_t kept = 0;
  for (uint32_t cell = 0; cell < shapes.cells; ++cell) {
    rows[kept] = shapes.row_of(cell);
    kept += has_leaf[shapes.text_index(cell)];
  }
  rows.resize(kept);
  return rows;
}

}  // namespace freshet
