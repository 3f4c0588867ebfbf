#include <gtest/gtest.h>

#include "base/json_node.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

TEST(json_text, is_compact_with_javas_numbers) {
  EXPECT_EQ(json_text(json_of(R"( {"a\n": [1, 1.0, 1e21, 1e999, null, true], "b": "\u001f\"\\é"} )")),
            R"({"a\n":[1,1.0,1.0E21,"Infinity",null,true],"b":"\u001F\"\\é"})");
}

TEST(json_text, any_ascii_at_any_place_in_a_string_is_read_back) {
  for (int byte = 0; byte < 128; ++byte)
    for (size_t place = 0; place < 70; ++place) {
      std::string text(70, 'x');
      text[place] = static_cast<char>(byte);
      ASSERT_EQ(parse_json(json_text(json::string(text))).value().as_string(), text);
    }
}

TEST(json_text, is_indented_alike_however_it_is_cut) {
  constexpr std::string_view compact = R"({"a":[],"b":["\\","\"],"]})";
  constexpr std::string_view indented = R"({
  "a": [],
  "b": [
    "\\",
    "\"],"
  ]
})";
  EXPECT_EQ(pretty_json_text(json_of(compact)), indented);
  for (size_t cut = 0; cut < compact.size(); ++cut) {
    byte_buffer out;
    json_indenter indenter;
    indenter.append(out, compact.substr(0, cut));
    indenter.append(out, compact.substr(cut));
    EXPECT_EQ(out.view(), indented) << cut;
  }
}

TEST(json_text, a_fault_is_placed_and_nesting_is_limited) {
  EXPECT_TRUE(failure(parse_json("{\n  \"a\": ?}")).contains("line 2, column 8"));
  for (const std::string_view bad : {"", "{} {}", "[1,]", "\"\xff\""})
    EXPECT_TRUE(failure(parse_json(bad)).starts_with("not valid JSON")) << bad;
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  EXPECT_TRUE(parse_json(nested(json_depth_max)));
  EXPECT_TRUE(failure(parse_json(nested(json_depth_max + 1))).contains("limit of 200"));
}

TEST(json_node, reads_as_leniently_as_druid) {
  const json::value request = json_of(R"({"n":" 1e2 ","on":"TRUE","list":[7,"x"],"null":null})");
  const json_node node(request);
  EXPECT_EQ(must(node["n"].integer()), 100);
  EXPECT_EQ(must(node["n"].real()), 100.0);
  EXPECT_TRUE(must(node["on"].flag()));
  EXPECT_EQ(must(node["list"].texts()), (std::vector<std::string>{"7", "x"}));
  EXPECT_EQ(must(node["null"]["deeper"].text("fallback")), "fallback");
}

TEST(json_node, an_error_names_the_place_and_shows_only_scalars) {
  const json::value request = json_of(R"({"a":{"b":[1.5,{"password":"p"}]},"n":0})");
  const json_node node(request);
  const auto elements = must(node["a"]["b"].elements());
  EXPECT_EQ(failure(elements[0].integer()), "a.b[0] is 1.5: give a whole number that fits in 64 bits");
  EXPECT_EQ(failure(elements[1].text()), "a.b[1] is an object: give text");
  EXPECT_EQ(failure(node["n"].integer_from(1)), "n is 0: give 1 or more");
  EXPECT_EQ(failure(node["x"].flag()), "x is missing: give one of true, false");
}

}  // namespace
}  // namespace freshet::testing
