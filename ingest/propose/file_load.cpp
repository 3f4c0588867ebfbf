#include "ingest/propose/file_load.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "ingest/propose/input_starts.hpp"
#include "ingest/propose/load_input.hpp"
#include "ingest/sources/unpacker.hpp"

namespace freshet::propose {
namespace {

using saved_reading = sampled_input::reading;

constexpr size_t file_sample_rows_least = 20;

/// Each row stands on its own line or the first free one after it, so that errors name the file's lines.
std::string cleaned_text(const sampled_input& input, size_t lines_skipped) {
  std::string text(lines_skipped, '\n');
  size_t line = lines_skipped + 1;
  for (size_t place = 0; place < input.lines.size(); ++place) {
    std::string row(input.records.value(input.records.records[place]));
    if (input.columns.empty())
      std::ranges::replace(row, '\n', ' ');
    const size_t gap = std::max(input.lines[place], line) - line;
    text.append(gap, '\n').append(row) += '\n';
    line += gap + static_cast<size_t>(std::ranges::count(row, '\n')) + 1;
  }
  return text;
}

class text_load_planner {
public:
  text_load_planner(const files_to_load& files, const hints& given) : files_(&files), given_(&given) {}

  /// The files of an archive or a folder are all sent, or none is.
  result<> add(const load_input& found, const input_starts& starts) {
    bool must_send = files_->send || found.is_piped();
    bool has_strays = false;
    bool whole = starts.has_all_files;
    const bool several = files_->paths.size() > 1 || found.files.size() > 1;
    const size_t rows = files_->sample_rows / std::max<size_t>(files_->paths.size(), 1) / starts.files.size();
    for (const auto& [name, bytes] : starts.files) {
      const auto named = [&](const error& problem) { return naming_input(name, problem); };
      TRY_SET(const sampled_input input,
              sample(bytes, std::max(rows, file_sample_rows_least)).transform_error(named));
      TRY(join(name, input, several).transform_error(named));
      must_send |= input.as_saved == saved_reading::not_at_all || input.lines_above != all_.lines_above;
      has_strays |= input.as_saved == saved_reading::with_stray_lines;
      whole &= bytes.size() <= whole_file_bytes_max;
    }
    all_.notes.insert(all_.notes.end(), found.notes.begin(), found.notes.end());
    if (must_send && !whole)
      return fail(errc::over_limit,
                  "{}: it has over {}, so the server must read it where it lies: give a file of UTF-8 on the "
                  "server's machine, with JSON rows in no outer object, and as many lines above its rows as "
                  "the other files have",
                  found.name,
                  starts.has_all_files ? fmt::format("{} MiB", whole_file_bytes_max >> 20U)
                                       : fmt::format("{} files", starts.files.size()));
    if (!must_send && (!has_strays || !whole)) {
      in_place_.push_back(found.source);
      return {};
    }
    for (const auto& [name, bytes] : starts.files) {
      const auto named = [&](const error& problem) { return naming_input(name, problem); };
      TRY_SET(const sampled_input all_rows, sample(bytes, bytes.size()).transform_error(named));
      sources_.push_back(
          json::object{{"type", "inline"}, {"data", cleaned_text(all_rows, all_.lines_above)}});
    }
    return {};
  }

  result<load_proposal> finish() && {
    load_proposal load;
    TRY_SET(load.made, propose_spec(all_, *given_));
    if (all_.lines_above > 0)
      load.made.input_format["skipHeaderRows"] = all_.lines_above;
    const auto spans_lines = [&](const record& row) { return all_.records.value(row).contains('\n'); };
    if (all_.columns.empty() && std::ranges::any_of(all_.records.records, spans_lines))
      load.made.input_format["objectsSpanLines"] = true;
    sources_.insert(sources_.end(), in_place_.begin(), in_place_.end());
    load.input_source = joined_sources(std::move(sources_));
    return load;
  }

private:
  result<sampled_input> sample(const std::string& bytes, size_t rows_max) const {
    return sample_of_file({.bytes = bytes,
                           .whole = bytes.size() <= whole_file_bytes_max,
                           .encoding = files_->encoding,
                           .rows_max = rows_max,
                           .strict_cells = true},
                          *given_);
  }

  /// Adds a file's sample to that of those before it.
  result<> join(const std::string& path, const sampled_input& input, bool several) {
    if (first_name_.empty())
      first_name_ = path;
    if (all_.lines.empty())
      all_ = {.format = input.format,
              .columns = input.columns,
              .blank_columns = input.blank_columns,
              .lines_above = input.lines_above};
    if (input.format != all_.format)
      return fail(errc::invalid_input, "it is read as {}, but {} as {}: load it by itself, with --append",
                  excerpt(json_text(input.format), 300), first_name_, excerpt(json_text(all_.format), 300));
    std::erase_if(all_.blank_columns,
                  [&](const std::string& name) { return !std::ranges::contains(input.blank_columns, name); });
    if (several)
      all_.files[all_.lines.size()] = path;
    for (size_t place = 0; place < input.lines.size(); ++place)
      all_.add_row_of_file(input.records.value(input.records.records[place]), input.lines[place]);
    for (const std::string& note : input.notes)
      if (noted_.insert(note).second)
        all_.notes.push_back(several ? fmt::format("{}: {}", path, note) : note);
    return {};
  }

  const files_to_load* files_;
  const hints* given_;
  sampled_input all_;
  std::set<std::string> noted_;
  std::string first_name_;
  std::vector<json::object> in_place_;
  std::vector<json::object> sources_;
};

result<load_proposal> propose_container_load(container_spec::kind of, const std::vector<load_input>& inputs,
                                             const files_to_load& files, const hints& given) {
  if (files.send || std::ranges::any_of(inputs, &load_input::is_piped))
    return fail(errc::invalid_input, "only text can be sent: give a file on the server's machine");
  unpacker stored(inputs.front().files.front(), files.reading);
  TRY_SET(const auto first, stored.next());
  if (!first)
    return fail(errc::invalid_input, "{}: it holds no file", stored.stored().name);
  TRY_SET(const auto columns, list_file_columns(of, *first));
  load_proposal load{.input_source = joined_sources(inputs | std::views::transform(&load_input::source) |
                                                    std::ranges::to<std::vector>())};
  TRY_SET(load.made,
          propose_for_containers(of, columns,
                                 {load.input_source, files.config, files.sample_rows, files.reading}, given));
  for (const load_input& input : inputs)
    load.made.notes.insert(load.made.notes.end(), input.notes.begin(), input.notes.end());
  return load;
}

result<load_proposal> propose_for_inputs(const std::vector<load_input>& inputs, const files_to_load& files,
                                         const hints& given) {
  text_load_planner planner(files, given);
  for (const load_input& input : inputs) {
    TRY_SET(const input_starts starts, starts_of(input, files));
    if (starts.files.empty())
      return fail(errc::invalid_input, "{}: the file is empty", input.name);
    if (starts.container && &input == &inputs.front())
      return propose_container_load(*starts.container, inputs, files, given);
    TRY(planner.add(input, starts));
  }
  return std::move(planner).finish();
}

}  // namespace

result<load_proposal> propose_source_load(const json_node& source, const files_to_load& files, hints given) {
  given.for_topic = false;
  TRY_SET(const input_source_ptr parsed, parse_input_source(source, files.config));
  if (parsed->needs_format()) {
    TRY_SET(const load_input input, find_source_input(source, files.config, files.reading.stop));
    return propose_for_inputs({input}, files, given);
  }
  load_proposal load{.input_source = source.value().as_object()};
  TRY_SET(load.made,
          propose_for_rows({source.value(), files.config, files.sample_rows, files.reading}, given));
  return load;
}

result<load_proposal> propose_load(const files_to_load& files, hints given) {
  given.for_topic = false;
  if (files.paths.empty()) {
    const json::value whole = files.source;
    const json_node source(whole, "inputSource");
    if (source["type"].value() != "sql" && source["type"].value() != "iceberg")
      return source["type"].refuse(
          "only sql and iceberg are loaded from --source alone, so name files or URIs too");
    if (files.send)
      return fail(errc::invalid_input, "only text files can be sent: leave out --send");
    return propose_source_load(source, files, given);
  }
  std::vector<load_input> inputs;
  for (const std::string& path : files.paths) {
    TRY_SET(load_input input, find_load_input(path, files.source, files.config, files.reading.stop));
    inputs.push_back(std::move(input));
  }
  return propose_for_inputs(inputs, files, given);
}

}  // namespace freshet::propose
