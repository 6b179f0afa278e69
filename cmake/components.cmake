# spikemotion_add_component([USES component...] [LIBRARIES target...] [EXCLUDE regex])
#
# Builds the current directory of src/ as the static library spikemotion_<directory>. Its include
# path has only its own headers and the public headers of USES, so a layering violation fails to
# compile.
function(spikemotion_add_component)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "EXCLUDE" "USES;LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  set(target spikemotion_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  add_library(${target} STATIC ${sources})

  set(public_root ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${public_root}/spikemotion)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/spikemotion/${name}
       ${public_root}/spikemotion/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${public_root}> PRIVATE .)

  list(TRANSFORM arg_USES PREPEND spikemotion_)
  target_link_libraries(${target} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  target_link_libraries(spikemotion INTERFACE ${target})
  set_property(GLOBAL APPEND PROPERTY SPIKEMOTION_COMPONENTS ${target})
endfunction()
