# scripts/fuzz builds the targets with Clang, whose instrumentation guides libFuzzer. GCC's ASan
# build links the same libFuzzer to the libraries that it has anyway, for a brief run without a guide.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set(libfuzzer -fsanitize=fuzzer)
elseif(POOLWATCH_SANITIZE MATCHES address)
  execute_process(COMMAND clang++-22 -print-file-name=libclang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR}.a
                  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS "${libfuzzer}")
    add_test(NAME Fuzz COMMAND sh -c "echo 'libFuzzer is missing: scripts/setup fuzz'; exit 77")
    set_tests_properties(Fuzz PROPERTIES SKIP_RETURN_CODE 77)
    return()
  endif()
else()
  return()
endif()

add_executable(fuzzer
  agent_rig.cc answers.cc fake_files.cc main.cc notation.cc ../agent/fake_process.cc
  binary.cc commands.cc http.cc policy.cc reports.cc state.cc text.cc sample_module.cc)
# It exports its own open(), for libdw to call.
set_target_properties(fuzzer PROPERTIES UNITY_BUILD_BATCH_SIZE 0 ENABLE_EXPORTS ON)
target_include_directories(fuzzer SYSTEM PRIVATE "${POOLWATCH_PROTOZERO_DIR}")
target_link_libraries(fuzzer PRIVATE poolwatch_agent poolwatch::client expat "${libfuzzer}")
# Only the product's branches are worth exploring.
target_compile_options(fuzzer PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)

foreach(version IN ITEMS 4 5)
  set(seed "${CMAKE_CURRENT_BINARY_DIR}/seeds/binary/dwarf${version}")
  add_custom_command(OUTPUT "${seed}"
    COMMAND "${CMAKE_CXX_COMPILER}" -O2 -gdwarf-${version} -fPIC -shared -nostdlib -o "${seed}"
            -Wl,--build-id,--entry=settle,-z,noseparate-code,-z,norelro,-z,max-page-size=16
            sample_module.cc
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" DEPENDS sample_module.cc VERBATIM)
  target_sources(fuzzer PRIVATE "${seed}")
endforeach()

# Inputs, seeds included: a second or two of work.
function(fuzz_briefly target inputs)
  add_test(NAME Fuzz.${target} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" "${PROJECT_BINARY_DIR}"
                                       ${target} - -seed=1 -runs=${inputs})
  set_tests_properties(Fuzz.${target} PROPERTIES TIMEOUT 180 LABELS fuzzer)
endfunction()
fuzz_briefly(binary 2000)
fuzz_briefly(commands 1000)
fuzz_briefly(http 100)
fuzz_briefly(policy 100)
fuzz_briefly(reports 100)
fuzz_briefly(state 200)
fuzz_briefly(text 20000)
