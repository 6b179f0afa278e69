find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
# Only with a separate backend does nanobind support the stable ABI of Python 3.11.
nanobind_add_module(_core BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11
                    NB_SUPPRESS_WARNINGS NOMINSIZE ${binding_sources})
target_link_libraries(_core PRIVATE spikemotion TBB::tbb)
target_compile_definitions(_core PRIVATE SPIKEMOTION_VERSION="${PROJECT_VERSION}")
spikemotion_reduce_optimization(_core)

# With this directory in PYTHONPATH, the package runs without being installed.
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY spikemotion)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/spikemotion)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} spikemotion/*.py)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
       SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION spikemotion COMPONENT python)
  install(TARGETS spikemotion_cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
