# What building Freshet needs. `make` installs it into build/env.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.34
  - cmake>=3.28
  - ninja
  - pkg-config
  - librdkafka=2.14
  - simdjson=4.6
  - croaring=4.7
  - lz4-c
  - zstd
  - xxhash
  - libsqlite
  - libboost-devel=1.91
  - prometheus-cpp=1.3
  - spdlog>=1.15
  - cli11
  - libedit
  - re2
  - jq>=1.8.2,<1.9
  - libprotobuf=7
  - jansson
  # The other build links LZO, which would put the GPL on the archive of `make package`.
  - libarchive=*=lgpl*
  - libarrow=25
  - libparquet=25
  # These come with Arrow, and are also called directly.
  - orc
  - aws-sdk-cpp
  - azure-identity-cpp
  - azure-storage-blobs-cpp
  - snappy
  - zlib
  - libcurl
  - libpq
  - mariadb-connector-c
  - pugixml
  - krb5
  - cyrus-sasl
  - libthrift
  - openssl
  - gtest=1.17
  - gmock=1.17
  - benchmark
