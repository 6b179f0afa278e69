cmake_minimum_required(VERSION 4.4)
project(examples LANGUAGES CXX)

find_package(spikemotion 0.1 REQUIRED)
foreach(example IN ITEMS classify live)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE spikemotion::spikemotion)
endforeach()
