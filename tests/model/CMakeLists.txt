set(check "${CMAKE_CURRENT_SOURCE_DIR}/check")
add_test(NAME Model.holds_with_a_queue COMMAND "${check}" holds -DCAPACITY=2)
add_test(NAME Model.holds_with_direct_hand_off COMMAND "${check}" holds -DCAPACITY=0)
add_test(NAME Model.needs_each_recheck COMMAND "${check}" needs_each_recheck)
# Each keeps a core busy, so they take turns.
set_tests_properties(Model.holds_with_a_queue Model.holds_with_direct_hand_off Model.needs_each_recheck
                     PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400 LABELS model RESOURCE_LOCK model_checker)
