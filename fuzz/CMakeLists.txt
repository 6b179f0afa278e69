add_executable(fuzz_readers target.cpp)
target_include_directories(fuzz_readers PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fuzz_readers PRIVATE spikemotion)
target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
