#include <fstream>
#include <random>

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "ingest/sources/hdfs/hdfs_pattern.hpp"
#include "ingest/sources/hdfs/name_nodes.hpp"
#include "ingest/sources/server_variables.hpp"
#include "tests/support/results.hpp"
#include "tests/support/scratch_folder.hpp"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

result<hadoop_conf> hadoop_conf_of(const std::map<std::string, std::string>& files) {
  const scratch_folder folder;
  for (const auto& [name, text] : files)
    std::ofstream(folder.path() + "/" + name) << text;
  return hadoop_conf::read({.conf_dir = folder.path()});
}

std::string hadoop_property(std::string_view name, std::string_view value, std::string_view more = "") {
  return fmt::format("<property><name>{}</name><value>{}</value>{}</property>", name, value, more);
}

std::string hadoop_file(std::string_view body) {
  return fmt::format("<?xml version='1.0'?>\n<configuration>{}</configuration>", body);
}

std::string web_origins_of(std::string_view path, hadoop_conf::property_map properties,
                           const hadoop_settings& given = {}) {
  const hadoop_conf conf(std::move(properties));
  const hdfs_location location = must(with_default_file_system(must(hdfs_location::parse(path)), conf));
  std::vector<std::string> origins;
  for (const name_node& node : must(find_name_nodes(location, conf, given)))
    origins.push_back(node.origin());
  return fmt::to_string(fmt::join(origins, " "));
}

TEST(hdfs_paths, joined_paths_split_into_the_same_ones) {
  const std::vector<std::string> pieces{"/a", "b c", "{x,y}", "{p,{q/r,s}}", "\\,", "\\{", "*", "é"};
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> paths(1 + random() % 4, "/");
    for (std::string& path : paths)
      for (size_t left = random() % 5; left > 0; --left)
        path += pieces[random() % pieces.size()];
    EXPECT_EQ(split_hdfs_paths(fmt::to_string(fmt::join(paths, seed % 2 == 0 ? "," : ", "))), paths) << seed;
  }
}

TEST(hdfs_paths, a_location_has_no_escapes_query_or_fragment) {
  const hdfs_location location = must(hdfs_location::parse("HDFS://[::1]:9000/a%20b/c?#:d"));
  EXPECT_EQ(location.root(), "hdfs://[::1]:9000");
  EXPECT_EQ(location.path, "/a%20b/c?#:d");
  EXPECT_EQ(must(hdfs_location::parse("hdfs://my_service")).path, "/");
  EXPECT_EQ(normal_hdfs_path("/../a//b/./c/../"), "/a/b");
  EXPECT_EQ(normal_hdfs_path("/"), "/");
}

TEST(hdfs_paths, only_groups_with_slashes_are_multiplied_out) {
  std::vector<std::string> shown;
  for (const hdfs_pattern& pattern : must(hdfs_pattern::parse("/{a/{b/c,d},e\\*}/{x,y}"))) {
    shown.emplace_back();
    for (const hdfs_step& step : pattern.steps)
      shown.back() += "/" + (step.glob ? "GLOB" : step.name);
  }
  EXPECT_THAT(shown, ElementsAre("/a/b/c/GLOB", "/a/d/GLOB", "/e*/GLOB"));
}

TEST(hadoop_files, a_later_value_wins_unless_the_earlier_is_final) {
  const hadoop_conf conf = must(hadoop_conf_of(
      {{"core-site.xml",
        hadoop_file(hadoop_property("a", "1") + hadoop_property("b", "1", "<final>true</final>"))},
       {"hdfs-site.xml", hadoop_file(hadoop_property(" a ", "\n x<!-- y --> &amp;<![CDATA[<]]>\n") +
                                     hadoop_property("b", "2") + "<property name='c' value='p, q,'/>")}}));
  EXPECT_EQ(must(conf.get("a")), "x &<");
  EXPECT_EQ(must(conf.get("b")), "1");
  EXPECT_THAT(must(conf.get_list("c")), ElementsAre("p", "q"));
  EXPECT_EQ(must(conf.get("d")), "");
}

TEST(hadoop_files, includes_are_read_in_their_place) {
  const auto including = [](std::string_view file, std::string_view inner = "") {
    return fmt::format("<xi:include href='{}'>{}</xi:include>", file, inner);
  };
  const std::string fallback = "<xi:fallback>" + hadoop_property("b", "3") + "</xi:fallback>";
  const hadoop_conf conf =
      must(hadoop_conf_of({{"core-site.xml", hadoop_file(hadoop_property("a", "1") + including("more.xml") +
                                                         including("none.xml", fallback))},
                           {"more.xml", hadoop_file(hadoop_property("a", "2"))}}));
  EXPECT_EQ(must(conf.get("a")) + must(conf.get("b")), "23");

  const auto refusal = [](const std::string& text) {
    return failure(hadoop_conf_of({{"core-site.xml", text}}));
  };
  EXPECT_THAT(refusal(hadoop_file(including("none.xml"))), HasSubstr("none.xml cannot be read"));
  EXPECT_THAT(refusal(hadoop_file(including("core-site.xml"))), HasSubstr("each other"));
  EXPECT_THAT(refusal(hadoop_file(including("http://localhost/a.xml"))), HasSubstr("xi:include of a URL"));
  EXPECT_THAT(refusal("<!DOCTYPE c [<!ENTITY e SYSTEM 'e.xml'>]><configuration/>"), HasSubstr("entities"));
  EXPECT_THAT(refusal("<configuration><property>"), HasSubstr("core-site.xml cannot be read as XML"));
}

TEST(hadoop_files, a_file_in_utf16_or_with_a_byte_order_mark_reads_the_same) {
  const std::string text = hadoop_file(hadoop_property("a", "\r\n1\r\n"));
  std::string wide = "\xFF\xFE";
  for (const char letter : text)
    wide += {letter, '\0'};
  for (const std::string& saved : {wide, "\xEF\xBB\xBF" + text})
    EXPECT_EQ(must(must(hadoop_conf_of({{"hdfs-site.xml", saved}})).get("a")), "1");
}

TEST(hadoop_files, variables_are_replaced_or_named) {
  const hadoop_conf conf({{"address", "${host.${zone}}:${env.FRESHET_UNSET:-80}"},
                          {"zone", "eu"},
                          {"host.eu", "nn"},
                          {"path", "${env.PATH-none}"},
                          {"loop", "x${loop}"},
                          {"open", "${nothing}"}});
  EXPECT_EQ(must(conf.get("address")), "nn:80");
  EXPECT_EQ(must(conf.get("path")), server_variable({"PATH"}));
  EXPECT_THAT(failure(conf.get("loop")), HasSubstr("refers to itself"));
  EXPECT_THAT(failure(conf.get("open")), HasSubstr("${nothing}"));
}

TEST(hdfs_web_ports, the_setting_serves_where_the_files_give_none) {
  EXPECT_EQ(web_origins_of("hdfs://nn:8020/a", {}), "http://nn:9870");
  EXPECT_EQ(web_origins_of("webhdfs://nn/a", {}, {.web_port = 50070}), "http://nn:50070");
  EXPECT_EQ(web_origins_of("webhdfs://nn:14000/a", {}, {.web_port = 50070}), "http://nn:14000");
  EXPECT_EQ(web_origins_of("swebhdfs://nn/a", {}), "https://nn:9871");
}

TEST(hdfs_web_ports, a_single_name_node_lends_its_address_to_no_other) {
  const hadoop_conf::property_map conf{{"fs.defaultFS", "hdfs://nn"}, {"dfs.namenode.http-address", "web:1"}};
  for (const char* path : {"/a", "hdfs:///a", "hdfs://NN:8020/a", "webhdfs:///a", "hdfs://web:9000/a"})
    EXPECT_EQ(web_origins_of(path, conf), "http://web:1") << path;
  EXPECT_EQ(web_origins_of("hdfs://other/a", conf), "http://other:9870");
  EXPECT_EQ(web_origins_of("hdfs://nn/a", {{"dfs.namenode.http-address", "0.0.0.0:2"}}), "http://nn:2");
}

TEST(hdfs_web_ports, a_name_service_gives_all_its_nodes) {
  hadoop_conf::property_map conf{{"fs.defaultFS", "hdfs://prod"},
                                 {"dfs.nameservices", "prod,lone"},
                                 {"dfs.ha.namenodes.prod", "a,b,c"},
                                 {"dfs.namenode.rpc-address.prod.a", "na:8020"},
                                 {"dfs.namenode.rpc-address.prod.b", "nb:8020"},
                                 {"dfs.namenode.rpc-address.prod.c", "nc:8020"},
                                 {"dfs.namenode.rpc-address.lone", "nl:8020"},
                                 {"dfs.namenode.http-address.prod.a", "wa:1"},
                                 {"dfs.namenode.http-address.prod.b", "0.0.0.0:2"},
                                 {"dfs.namenode.http-address.lone", "nl:3"},
                                 {"dfs.namenode.https-address.lone", "nl:4"}};
  for (const char* path : {"/x", "hdfs://prod/x", "hdfs://prod:8020/x", "webhdfs://prod/x"})
    EXPECT_EQ(web_origins_of(path, conf), "http://wa:1 http://nb:2 http://nc:9870") << path;
  EXPECT_EQ(web_origins_of("hdfs://nb/x", conf), "http://nb:2 http://wa:1 http://nc:9870");
  EXPECT_EQ(web_origins_of("hdfs://nl/x", conf), "http://nl:3");
  conf["dfs.http.policy"] = "HTTPS_ONLY";
  EXPECT_EQ(web_origins_of("hdfs://lone/x", conf), "https://nl:4");
}

}  // namespace
}  // namespace freshet::testing
