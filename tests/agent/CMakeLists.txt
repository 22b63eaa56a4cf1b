poolwatch_test(agent_test ALONE BothFormats.*
  SOURCES
    core_rig.cc
    fake_process.cc
    family_lists.cc
    simulated_pool.cc
    socket_client.cc
    advice_test.cc
    api_test.cc
    breakers_test.cc
    autotune_layer_test.cc
    autotune_test.cc
    change_log_test.cc
    change_test.cc
    command_line_test.cc
    console_login_test.cc
    console_views_test.cc
    formats_test.cc
    http_faults_test.cc
    degradation_test.cc
    metrics_test.cc
    overrides_test.cc
    policy_file_test.cc
    policy_layer_test.cc
    safe_text_test.cc
    schedule_test.cc
    series_limit_test.cc
    sessions_test.cc
    sockets_test.cc
    state_test.cc
    top_screen_test.cc
  LIBRARIES poolwatch_agent poolwatch_test_programs)
set_target_properties(agent_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_definitions(agent_test PRIVATE POOLWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_include_directories(agent_test SYSTEM PRIVATE "${POOLWATCH_PROTOZERO_DIR}")
