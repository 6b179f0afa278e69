cmake_minimum_required(VERSION 4.4)
project(spikemotion VERSION 0.1.0 LANGUAGES CXX)

option(SPIKEMOTION_TESTS "Build the tests" OFF)
option(SPIKEMOTION_BENCHMARKS "Build the benchmarks" OFF)
option(SPIKEMOTION_PYTHON "Build the Python module" OFF)
option(SPIKEMOTION_CUDA "Build the layer for NVIDIA GPUs too; needs the CUDA toolkit" OFF)
option(SPIKEMOTION_FUZZ "Build the fuzzers; needs clang" OFF)
option(SPIKEMOTION_WERROR "Treat warnings as errors" OFF)
set(SPIKEMOTION_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/recipes.cmake)
include(cmake/components.cmake)

# The public target: every component, and all public headers.
add_library(spikemotion INTERFACE)
add_library(spikemotion::spikemotion ALIAS spikemotion)
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS include/*.h)
target_sources(spikemotion INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${public_headers})
target_compile_features(spikemotion INTERFACE cxx_std_23)

foreach(component IN ITEMS core video events pose recording dataset vision points snn linalg encoding
                           readout model experiment report)
  add_subdirectory(src/${component})
endforeach()
add_subdirectory(cli)

if(SPIKEMOTION_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SPIKEMOTION_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(SPIKEMOTION_FUZZ)
  add_subdirectory(fuzz)
elseif(SPIKEMOTION_TESTS)
  # Not built; it gives clang-tidy the compile commands.
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()
if(SPIKEMOTION_PYTHON)
  add_subdirectory(python)
endif()

include(cmake/install.cmake)

if(SPIKEMOTION_TESTS)
  # Not built; it gives clang-tidy the compile commands.
  file(GLOB example_sources CONFIGURE_DEPENDS examples/cpp/*.cpp)
  add_library(lint_only OBJECT EXCLUDE_FROM_ALL ${example_sources})
  set_target_properties(lint_only PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(lint_only PRIVATE spikemotion)
endif()
