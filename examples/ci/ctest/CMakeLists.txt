# One CTest test for each spec. Its cases share a worker.
cmake_minimum_required(VERSION 3.20)
project(gpu_tests LANGUAGES NONE)
enable_testing()

find_program(HIPSCEN hipscen REQUIRED)
set(HIPSCEN_SPECS "${PROJECT_SOURCE_DIR}/../../../specs" CACHE PATH "The folder of specs")
set(HIPSCEN_BACKEND auto CACHE STRING "What to run them on")

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE "${HIPSCEN_SPECS}" "${HIPSCEN_SPECS}/*.toml")
list(FILTER specs EXCLUDE REGEX "(^|/)(_[^/]*|hipscen|Cargo|[^/]*\\.(known|fleet))\\.toml$")

foreach(spec IN LISTS specs)
  string(REGEX REPLACE "\\.toml$" "" name "${spec}")
  add_test(NAME "${name}" COMMAND "${HIPSCEN}" run "${HIPSCEN_SPECS}/${spec}" --backend "${HIPSCEN_BACKEND}")
  # Two hipscen commands know nothing of each other's use of the GPUs.
  set_tests_properties("${name}" PROPERTIES SKIP_RETURN_CODE 4 RESOURCE_LOCK gpus)
endforeach()
