# The program, the libraries, their headers, and the package that find_package(spikemotion) reads.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/spikemotion)
get_property(components GLOBAL PROPERTY SPIKEMOTION_COMPONENTS)
install(TARGETS spikemotion_cli)
install(TARGETS spikemotion ${components} EXPORT spikemotion-targets FILE_SET HEADERS)
install(EXPORT spikemotion-targets NAMESPACE spikemotion:: DESTINATION ${package_directory})
# Before version 1, a minor version may change the interface.
write_basic_package_version_file(spikemotion-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/spikemotion-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/spikemotion-config-version.cmake
        DESTINATION ${package_directory})
