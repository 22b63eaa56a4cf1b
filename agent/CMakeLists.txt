find_package(civetweb CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(jsoncpp CONFIG REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

add_library(poolwatch_agent STATIC
  agent.cc
  clock.cc
  core.cc
  json.cc
  log.cc
  safe_text.cc
  state/state_directory.cc
  state/state_document.cc
  state/token.cc
  ingest/command_channel.cc
  ingest/index_file.cc
  ingest/listening_socket.cc
  ingest/pool_table.cc
  ingest/reading.cc
  ingest/report_check.cc
  ingest/series_limit.cc
  ingest/sessions.cc
  ingest/socket_server.cc
  inspect/flame_graph.cc
  inspect/inspect_routes.cc
  inspect/inspection_json.cc
  inspect/inspections.cc
  inspect/profile_command.cc
  inspect/short_name.cc
  inspect/stacks_command.cc
  control/change_log.cc
  control/controller.cc
  control/override_store.cc
  control/overrides.cc
  control/selector.cc
  control/stack_delivery.cc
  control/settings_json.cc
  policy/degradation_rule.cc
  policy/describe.cc
  policy/entries.cc
  policy/entry_layers.cc
  policy/form.cc
  policy/glob.cc
  policy/policy.cc
  policy/policy_layer.cc
  policy/schedule.cc
  policy/shares.cc
  policy/value_forms.cc
  policy/watched_file.cc
  policy/writer_watch.cc
  policy/week.cc
  policy/yaml_tree.cc
  peaks/degradation_layer.cc
  peaks/degradation_routes.cc
  peaks/forecast.cc
  peaks/given_level.cc
  peaks/head_start.cc
  peaks/peak_commands.cc
  peaks/peak_families.cc
  peaks/preset_routes.cc
  peaks/process_level.cc
  peaks/rule_state.cc
  peaks/schedule_layer.cc
  peaks/schedule_routes.cc
  peaks/signals.cc
  metrics/agent_families.cc
  metrics/breaker_families.cc
  metrics/family_table.cc
  metrics/exposition.cc
  metrics/page.cc
  metrics/pool_families.cc
  metrics/process_families.cc
  metrics/protobuf_format.cc
  metrics/recent_window.cc
  metrics/text_format.cc
  advice/advice.cc
  advice/diagnosis.cc
  advice/load_history.cc
  advice/load_point.cc
  advice/observation.cc
  advice/phrases.cc
  advice/plan.cc
  autotune/autotune_command.cc
  autotune/autotune_layer.cc
  autotune/autotune_views.cc
  autotune/leeway.cc
  autotune/lessons.cc
  autotune/recent_load.cc
  autotune/trial.cc
  autotune/tuner.cc
  http/address.cc
  http/advice_routes.cc
  http/api.cc
  http/arrival.cc
  http/change_json.cc
  http/change_routes.cc
  http/client.cc
  http/metrics_endpoint.cc
  http/negotiation.cc
  http/pool_routes.cc
  http/reception.cc
  http/server.cc
  http/url.cc
  http/visit.cc
  console/console.cc
  console/history.cc
  console/overview.cc
  console/passes.cc
  console/views.cc
  cli/advise_command.cc
  cli/agent_command.cc
  cli/api_client.cc
  cli/breakers_command.cc
  cli/changes_command.cc
  cli/check_command.cc
  cli/command_line.cc
  cli/confirmations.cc
  cli/console_command.cc
  cli/listing.cc
  cli/locations.cc
  cli/plan_command.cc
  cli/pools_command.cc
  cli/resize_commands.cc
  cli/table.cc
  cli/terminal.cc
  cli/top_command.cc
  cli/top_screen.cc)
target_include_directories(poolwatch_agent SYSTEM PRIVATE "${UTFCPP_INCLUDE_DIR}"
                                                          "${POOLWATCH_PROTOZERO_DIR}")
# For all files alike: in a unity build, the first to include zlib.h decides.
target_compile_definitions(poolwatch_agent PRIVATE ZLIB_CONST=)
target_link_libraries(poolwatch_agent
  PUBLIC poolwatch_contract poolwatch_wire fmt::fmt JsonCpp::JsonCpp prometheus-cpp::core
         Threads::Threads "${CCTZ_LIBRARY}"
  PRIVATE civetweb::civetweb CLI11::CLI11 spdlog::spdlog ZLIB::ZLIB "${YAML_LIBRARY}")

file(GLOB page_files CONFIGURE_DEPENDS console/page/*.html console/page/*.css console/page/*.js
     console/page/*.svg)
add_custom_command(OUTPUT page_files.cc
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${page_files}" -DOUTPUT=page_files.cc
          -P "${CMAKE_CURRENT_SOURCE_DIR}/console/embed.cmake"
  DEPENDS ${page_files} console/embed.cmake
  VERBATIM)
target_sources(poolwatch_agent PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_files.cc")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/page_files.cc"
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# CLI11 is slow to optimize, so it gets a job of its own. It must not be built with -O0: the linker
# would take its copies of std::string's functions for the whole program.
set_source_files_properties(cli/command_line.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(poolwatch_program main.cc)
set_target_properties(poolwatch_program PROPERTIES OUTPUT_NAME poolwatch)
target_link_libraries(poolwatch_program PRIVATE poolwatch_agent)
set(plugin "${PROJECT_SOURCE_DIR}/kubectl/kubectl-poolwatch")
configure_file("${plugin}" "${PROJECT_BINARY_DIR}/bin/kubectl-poolwatch" COPYONLY)
if(POOLWATCH_INSTALL)
  install(PROGRAMS "${plugin}" TYPE BIN)
  install(TARGETS poolwatch_program RUNTIME DESTINATION "${CMAKE_INSTALL_BINDIR}")
endif()
