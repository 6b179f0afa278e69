spikemotion_add_component(USES core LIBRARIES hwy::hwy Eigen3::Eigen EXCLUDE "/cuda/[^/]*$")
# Highway includes these files once for each target.
file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
set_source_files_properties(${cpu_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(NOT SPIKEMOTION_CUDA)
  target_sources(spikemotion_snn PRIVATE cuda/unavailable.cpp)
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  # The driver compiles the oldest one's intermediate code for any other GPU.
  set(CMAKE_CUDA_ARCHITECTURES 75 90-real)
endif()
# nvcc rejects GCC 16 as its host compiler.
find_program(CMAKE_CUDA_HOST_COMPILER NAMES g++-15 g++-14 g++-13 g++-12 REQUIRED)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
# No include path: nvcc cannot compile the project's C++23 headers.
add_library(spikemotion_cuda OBJECT cuda/backend.cu)
# Replaces the C++ warnings. As on the CPU, no multiplication is fused with an addition.
set_target_properties(spikemotion_cuda PROPERTIES CUDA_STANDARD 20 UNITY_BUILD OFF COMPILE_OPTIONS
  "--fmad=false;--expt-relaxed-constexpr;$<$<BOOL:${SPIKEMOTION_WERROR}>:--Werror=all-warnings>")
target_sources(spikemotion_snn PRIVATE $<TARGET_OBJECTS:spikemotion_cuda>)
# By path, so that a program that links the installed library need not find the toolkit again.
target_link_libraries(spikemotion_snn PRIVATE ${CUDA_cudart_static_LIBRARY} ${CMAKE_DL_LIBS} rt)
