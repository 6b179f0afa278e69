spikemotion_add_component(USES core LIBRARIES Eigen3::Eigen hwy::hwy EXCLUDE "/kernels\\.cpp$")
target_compile_options(spikemotion_linalg PRIVATE -O2)

set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
set(avx2_options -mavx2 -mfma)
# Eigen 3.4 passes undefined vectors to AVX-512 intrinsics on purpose.
set(avx512_options -mavx512f -mavx512dq -mavx512vl -mfma -Wno-uninitialized -Wno-maybe-uninitialized)
foreach(name IN LISTS instruction_sets)
  add_library(linalg_${name} OBJECT kernels.cpp)
  target_link_libraries(linalg_${name} PRIVATE Eigen3::Eigen)
  target_compile_definitions(linalg_${name} PRIVATE Eigen=Eigen_${name} SPIKEMOTION_INSTRUCTION_SET=${name})
  # Instrumenting Eigen's kernels would take minutes and check none of this project's code.
  target_compile_options(linalg_${name} PRIVATE -O2 -DNDEBUG -fno-sanitize=all ${${name}_options})
  target_sources(spikemotion_linalg PRIVATE $<TARGET_OBJECTS:linalg_${name}>)
endforeach()
