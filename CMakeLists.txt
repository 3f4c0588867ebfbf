cmake_minimum_required(VERSION 3.28)
project(freshet VERSION 0.1.0 LANGUAGES CXX)

include(cmake/options.cmake)
include(cmake/libraries.cmake)
include(cmake/folders.cmake)

# One target a folder. Each may include only from the ones before it.
freshet_folder(base
  PUBLIC Boost::json fmt::fmt spdlog::spdlog Threads::Threads
  PRIVATE prometheus-cpp::core PkgConfig::xxhash OpenSSL::Crypto ICU::uc ICU::i18n)
freshet_folder(segment PUBLIC freshet_base PRIVATE PkgConfig::lz4 PkgConfig::zstd roaring::roaring PkgConfig::sqlite)
freshet_folder(config PUBLIC freshet_segment PRIVATE Boost::url)
freshet_folder(query PUBLIC freshet_config
  PRIVATE re2::re2 ICU::uc ICU::i18n PkgConfig::arrow simdjson::simdjson absl::strings datasketches::datasketches)
freshet_folder(ingest PUBLIC freshet_query
  PRIVATE PkgConfig::rdkafka simdjson::simdjson OpenSSL::SSL PkgConfig::curl PkgConfig::jq avro::avro
          protobuf::libprotobuf re2::re2 ICU::uc Boost::url PkgConfig::archive PkgConfig::parquet Snappy::snappy
          ZLIB::ZLIB absl::crc32c roaring::roaring PkgConfig::pq PkgConfig::mariadb PkgConfig::gssapi PkgConfig::sasl
          PkgConfig::thrift pugixml::pugixml absl::strings ${orc_library} cloud_sdks)
freshet_folder(actors PUBLIC freshet_ingest PRIVATE caf::core)
# CAF's headers take far longer to compile than the actors do.
set_target_properties(freshet_actors PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
freshet_folder(http PUBLIC freshet_actors PRIVATE OpenSSL::SSL Boost::url ZLIB::ZLIB absl::strings)
# `make` bundles the console, and this source embeds it.
set(console_files index.html console.js console.css icon.svg licenses.txt)
list(TRANSFORM console_files PREPEND ${PROJECT_SOURCE_DIR}/build/console/)
set_source_files_properties(http/routes/console.cpp PROPERTIES
  OBJECT_DEPENDS "${console_files}" SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(freshet ${cli_sources})
freshet_compile_like_the_rest(freshet)
target_link_libraries(freshet PRIVATE freshet_http CLI11::CLI11 PkgConfig::edit PkgConfig::curl ICU::uc PkgConfig::parquet)

add_subdirectory(tests EXCLUDE_FROM_ALL)
if(FRESHET_SANITIZE MATCHES "fuzzer")
  add_subdirectory(tests/fuzz EXCLUDE_FROM_ALL)
endif()
add_subdirectory(bench EXCLUDE_FROM_ALL)
