find_package(benchmark REQUIRED)

add_library(bench_workload STATIC workload.cpp)
target_include_directories(bench_workload PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_workload PUBLIC spikemotion hwy::hwy ${SPIKEMOTION_OPENCV})

# NAME_bench.cpp becomes the Google Benchmark program bench_NAME.
file(GLOB bench_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_bench.cpp)
foreach(source IN LISTS bench_sources)
  string(REGEX REPLACE "(.*)_bench\\.cpp" "bench_\\1" program ${source})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE bench_workload benchmark::benchmark_main)
endforeach()

# Our side of layer_vs_spyker.py.
add_executable(time_layer time_layer.cpp)
target_link_libraries(time_layer PRIVATE bench_workload)

add_executable(make_figures make_figures.cpp)
target_link_libraries(make_figures PRIVATE spikemotion)

add_executable(make_event_dataset make_event_dataset.cpp)
target_link_libraries(make_event_dataset PRIVATE spikemotion_dataset)

add_library(avx2_only MODULE avx2_only.cpp)
target_link_libraries(avx2_only PRIVATE hwy::hwy)
