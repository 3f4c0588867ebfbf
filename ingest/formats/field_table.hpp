#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_lanes.hpp"
#include "ingest/formats/cell_log.hpp"
#include "ingest/formats/input_format.hpp"
#include "segment/column_builder.hpp"
#include "segment/text_index.hpp"

namespace freshet {

/// A record may always have this many names. It is rejected at twice as many, if not before.
inline constexpr size_t record_fields_max = 50'000;

/// A name as it stands in JSON text, up to its closing quote, to be compared with no branch on its length.
class key_pattern {
public:
  /// Matches nothing, as does the pattern of a name that is long or needs escapes.
  key_pattern() = default;
  explicit key_pattern(std::string_view name);

  /// `key` is just past an opening quote, in padded bytes.
  bool matches(const char* key) const {
    uint64_t same = 0;
    for (size_t done = 0; done < bytes_.size(); done += sizeof(byte_lanes))
      same |= uint64_t{lane_bits(load<byte_lanes>(key + done) == load<byte_lanes>(&bytes_[done]))} << done;
    return (same & compared_) == compared_;
  }
  /// With the quote.
  size_t size() const { return size_; }

private:
  std::array<char, 32> bytes_{};
  uint64_t compared_ = UINT64_MAX;  ///< A bit for each byte.
  size_t size_ = 0;
};

/// The names that records have had, with a builder for each. It lives from one run of records to the next.
///
/// Records mostly repeat an order of names, so each field remembers the one that last followed it.
/// A run costs time for the fields that it has, however many are known.
class field_table {
public:
  struct field {
    key_pattern key;
    field* successor = this;
    bool wanted = false;
    uint32_t id = 0;
    size_t counted_bytes = 0;
    column_builder values;
    std::unique_ptr<column_builder> nulls;  ///< Only where they are wanted.
  };

  explicit field_table(wanted_fields wanted) : wanted_(std::move(wanted)) {}

  /// Stands before the first field of each record.
  field& start() { return start_; }

  /// The field with this name, which is now expected after `previous`. Null if the table is full.
  field* find(field& previous, std::string_view name);

  /// The builder to which the caller now adds a value.
  [[gnu::always_inline]] column_builder& values_of(field& one) {
    if (one.values.empty()) [[unlikely]]
      start_values(one);
    return one.values;
  }

  void add_null(field& one, uint32_t row) {
    one.values.add_null(row);
    if (one.nulls) [[unlikely]]
      mark_null(one, row);
  }

  /// Whether the last run had many fields with few cells each. A run may then go through `log_of` in place of
  /// the builders, but not through both.
  bool sparse() const { return sparse_; }
  /// The number of a field, unless the table is full. 16 bytes from the name's start must be readable.
  std::optional<uint32_t> number_of(std::string_view name) {
    return known(index_.intern_padded(name, names_));
  }
  bool is_wanted(uint32_t number) const { return wanted_by_number_[number]; }
  cell_log::writer log_of(uint32_t number) { return {log_, number}; }

  /// Takes back all that was added to this row and later ones.
  void drop_from(uint32_t row);

  /// Ends a run.
  std::vector<raw_field> finish(uint32_t rows);

  /// Whether the next record might not fit, so that it needs a new table.
  bool crowded() const { return fields_.size() > record_fields_max; }
  /// The size of the builders' buffers, as of the last `finish`.
  size_t memory_bytes() const { return memory_bytes_ + log_.memory_bytes(); }

private:
  struct started_builder {
    field* owner;
    column_builder* builder;
  };

  std::optional<uint32_t> known(uint32_t number) {
    return number < wanted_by_number_.size() || add_field(number) ? std::optional(number) : std::nullopt;
  }
  bool add_field(uint32_t number);
  [[gnu::noinline]] void start_values(field& one) { started_.push_back({&one, &one.values}); }
  void mark_null(field& one, uint32_t row);

  wanted_fields wanted_;
  field start_;
  std::deque<field> fields_;
  std::vector<bool> wanted_by_number_;
  bool sparse_ = false;
  cell_log log_;
  text_index index_;
  text_list names_;
  /// The builders that got a first value in this run. One that lost it and got another is there twice.
  std::vector<started_builder> started_;
  size_t memory_bytes_ = 0;
};

}  // namespace freshet
