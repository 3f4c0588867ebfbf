set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(default_cpu x86-64-v3)
else()
  set(default_cpu armv8-a)
endif()
set(FRESHET_CPU ${default_cpu} CACHE STRING "The oldest processor to run on, as -march names it")
set(FRESHET_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize names them")

add_compile_options(-march=${FRESHET_CPU} -g1 -Wall -Wextra -Wno-missing-field-initializers)
# In a unity build GCC takes each source file for a header, and so objects to its anonymous namespace.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(FRESHET_VERSION="${PROJECT_VERSION}")
# conda-forge's libstdc++ is set up for an older glibc, and so times a condition variable's wait by the time of day.
# A clock that is set back by an hour would make each wait that is under way an hour longer.
add_compile_definitions(_GLIBCXX_USE_PTHREAD_COND_CLOCKWAIT=1)
if(FRESHET_SANITIZE)
  add_compile_options(-Og -fsanitize=${FRESHET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Asio has fences, which ThreadSanitizer cannot model.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  add_link_options(-fsanitize=${FRESHET_SANITIZE})
else()
  add_compile_options(-O2 -fvect-cost-model=dynamic)
  # On an older processor the loader then says so, where the program would die of an illegal instruction.
  if(FRESHET_CPU MATCHES "^x86-64-v[234]$")
    add_link_options(LINKER:-z,${FRESHET_CPU})
  endif()
endif()
