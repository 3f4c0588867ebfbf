#include "ingest/formats/flat_json.hpp"

#include <gtest/gtest.h>

#include "tests/ingest/text_fixture.hpp"

namespace freshet::testing {
namespace {

constexpr std::string_view flat_record =
    R"({"text":"é, and more than thirty-two bytes of it","skip":"a\"b","n":-12,"real": 0.25, "none":null,)"
    R"("yes":true,"no":false,"a name that is longer than thirty-two bytes":"\t\\/\/","empty":"","n":0})";

TEST(flat_json, takes_an_object_of_scalars_and_no_part_of_one) {
  field_table fields({.values = [](std::string_view name) { return name != "skip"; }});
  const byte_buffer padded(flat_record);
  for (size_t size = 1; size <= padded.size(); ++size) {
    EXPECT_EQ(read_flat_json(padded.view().substr(0, size), 0, fields), size == padded.size()) << size;
    fields.drop_from(0);
  }
}

TEST(flat_json, reads_a_record_just_as_the_general_parser_does) {
  constexpr std::string_view pieces[]{"",
                                      "\"",
                                      "\\",
                                      "\\u00e9",
                                      "}",
                                      "{",
                                      ",",
                                      ":",
                                      " ",
                                      "-",
                                      "0",
                                      "00",
                                      ".",
                                      "e5",
                                      "\xff",
                                      "\n",
                                      "[",
                                      "1e",
                                      "null",
                                      "true",
                                      "-0",
                                      "1.5e999",
                                      "9223372036854775808",
                                      "123456789012345678"};
  std::mt19937_64 random(11);
  size_t accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    const std::string text = damaged_text(std::string(flat_record), pieces, random);
    // A reader that is new tries every record, and one that has seen the clean record expects its names.
    const input_format_ptr format = must(text_format_of(R"({"type":"json"})"));
    ASSERT_EQ(text_reading(*format, std::string(flat_record)).rows.size(), 1);
    const text_reading flat(*format, text);
    const text_reading general(*format, " " + text);
    ASSERT_EQ(flat.rows, general.rows) << text;
    ASSERT_EQ(flat.rejected.size(), general.rejected.size()) << text;
    accepted += flat.rows.size();
  }
  EXPECT_GT(accepted, 400);
}

}  // namespace
}  // namespace freshet::testing
