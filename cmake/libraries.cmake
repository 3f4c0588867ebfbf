find_package(Threads REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS json url)
foreach(package fmt spdlog prometheus-cpp roaring simdjson re2 CLI11 protobuf Snappy pugixml)
  find_package(${package} CONFIG REQUIRED)
endforeach()
find_package(ICU REQUIRED COMPONENTS uc i18n)
find_package(OpenSSL REQUIRED)
find_package(ZLIB REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(jq REQUIRED IMPORTED_TARGET libjq)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(arrow REQUIRED IMPORTED_TARGET arrow)
pkg_check_modules(parquet REQUIRED IMPORTED_TARGET parquet)
pkg_check_modules(edit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(pq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(gssapi REQUIRED IMPORTED_TARGET krb5-gssapi krb5)
pkg_check_modules(sasl REQUIRED IMPORTED_TARGET libsasl2)
pkg_check_modules(thrift REQUIRED IMPORTED_TARGET thrift)

# The descriptions that come with these bring compiler flags, or ask for packages that only they were built with.
add_library(cloud_sdks INTERFACE)
foreach(name aws-cpp-sdk-core aws-cpp-sdk-s3 aws-cpp-sdk-sts aws-crt-cpp azure-core azure-identity azure-storage-blobs
             azure-storage-common)
  find_library(${name}_library ${name} REQUIRED)
  target_link_libraries(cloud_sdks INTERFACE ${${name}_library})
endforeach()
find_library(orc_library orc REQUIRED)

# The folder holds Avro's C library alone, so that no other system header reaches the include path.
set(FRESHET_AVRO_DIR ${PROJECT_SOURCE_DIR}/build/avro CACHE PATH "A folder with include/avro and lib/libavro.a")
add_library(avro::avro STATIC IMPORTED)
set_target_properties(avro::avro PROPERTIES
  IMPORTED_LOCATION ${FRESHET_AVRO_DIR}/lib/libavro.a
  INTERFACE_INCLUDE_DIRECTORIES ${FRESHET_AVRO_DIR}/include
  INTERFACE_LINK_LIBRARIES PkgConfig::jansson)

set(FRESHET_DATASKETCHES_DIR ${PROJECT_SOURCE_DIR}/build/datasketches CACHE PATH "A folder with include/DataSketches")
add_library(datasketches::datasketches INTERFACE IMPORTED)
set_target_properties(datasketches::datasketches PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES ${FRESHET_DATASKETCHES_DIR}/include)

include(cmake/caf.cmake)
