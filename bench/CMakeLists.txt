find_package(benchmark CONFIG REQUIRED)

file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp)
add_executable(freshet_bench ${bench_sources})
freshet_compile_like_the_rest(freshet_bench)
target_link_libraries(freshet_bench PRIVATE
  freshet_actors benchmark::benchmark_main simdjson::simdjson PkgConfig::lz4 PkgConfig::rdkafka avro::avro
  protobuf::libprotobuf PkgConfig::arrow)

add_executable(freshet_produce scenarios/produce.cpp)
freshet_compile_like_the_rest(freshet_produce)
target_link_libraries(freshet_produce PRIVATE PkgConfig::rdkafka)
