spikemotion_add_component(USES dataset encoding readout
                          LIBRARIES spikemotion::z nlohmann_json::nlohmann_json)
# Only the headers of toml++: toml.h patches them, which its shared library would bypass.
target_include_directories(spikemotion_model SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated
  $<TARGET_PROPERTY:tomlplusplus::tomlplusplus,INTERFACE_INCLUDE_DIRECTORIES>)
