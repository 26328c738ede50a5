# The libraries that cohort links, gathered in the target cohort_libraries.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(packaged REQUIRED IMPORTED_TARGET libdeflate libdw libelf liblzma libtraceevent libxxhash libzstd ncursesw)
find_library(zydis_library Zydis REQUIRED)
find_library(iberty_library iberty REQUIRED)

add_library(cohort_libraries INTERFACE)
target_link_libraries(cohort_libraries INTERFACE PkgConfig::packaged ${iberty_library} ${zydis_library} Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(cohort_libraries INTERFACE LINKER:--as-needed)
