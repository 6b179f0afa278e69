# The compiler's version, the language standard and the flags of every target.
if((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "spikemotion needs GCC 16 or later, got ${CMAKE_CXX_COMPILER_ID} "
                      "${CMAKE_CXX_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# One translation unit a target: the standard headers and std::format cost 4 s in each unit.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target as one translation unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)

# No contraction into fused multiply-adds: every vector target must round alike.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-math-errno;-fno-semantic-interposition>"
                    # In a unity build GCC takes each source file for a header.
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SPIKEMOTION_WERROR})

if(SPIKEMOTION_FUZZ)
  set(SPIKEMOTION_SANITIZE fuzzer-no-link,address,undefined)
endif()
if(SPIKEMOTION_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=${SPIKEMOTION_SANITIZE} -fno-sanitize-recover=all)
  # Instrumentation causes false warnings, as in std::generator. The plain build checks them.
  set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
  add_compile_definitions(SPIKEMOTION_SANITIZED)
  add_link_options(-fsanitize=${SPIKEMOTION_SANITIZE})
endif()

# For targets whose run time is negligible, since optimisation dominates their build time.
function(spikemotion_reduce_optimization target)
  target_compile_options(${target} PRIVATE -O1)
endfunction()
