find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
include(GoogleTest)

# One program for each directory. It links the component of its name, or else all of them.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE test_directories)
list(REMOVE_DUPLICATES test_directories)
foreach(directory IN LISTS test_directories)
  set(sources ${test_sources})
  list(FILTER sources INCLUDE REGEX "^${directory}/")
  set(target test_${directory})
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  # Tests gain nothing from optimisation and build in half the time without it.
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE SPIKEMOTION_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE GTest::gmock_main rapidcheck)
  if(directory STREQUAL cli)
    target_link_libraries(${target} PRIVATE spikemotion)
  else()
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src/${directory})
    target_link_libraries(${target} PRIVATE spikemotion_${directory}
                          $<TARGET_PROPERTY:spikemotion_${directory},LINK_LIBRARIES>)
  endif()
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1)
endforeach()

# These use generated actors.
target_link_libraries(test_vision PRIVATE spikemotion_dataset)
target_link_libraries(test_encoding PRIVATE spikemotion_dataset)
target_link_libraries(test_model PRIVATE spikemotion_experiment)
target_link_libraries(test_experiment PRIVATE spikemotion_report)

add_dependencies(test_cli spikemotion_cli)
target_compile_definitions(test_cli PRIVATE SPIKEMOTION_PROGRAM="$<TARGET_FILE:spikemotion_cli>")
