cmake_minimum_required(VERSION 3.16)
project(cohort_examples LANGUAGES C CXX)

find_package(cohort 0.1 REQUIRED)

add_executable(count count.c)
target_link_libraries(count PRIVATE cohort::cohort)

add_executable(phases phases.cpp)
target_link_libraries(phases PRIVATE cohort::cohort)

add_executable(read read.c)
target_link_libraries(read PRIVATE cohort::static)
