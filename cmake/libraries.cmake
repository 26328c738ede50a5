# The libraries that cohort links, gathered in the target cohort_libraries.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/optional.cmake)

set(modules libdeflate libdw libelf liblzma libxxhash libzstd ncursesw)
if(HAVE_LIBTRACEEVENT)
    list(APPEND modules libtraceevent)
endif()
list(SORT modules)
pkg_check_modules(packaged REQUIRED IMPORTED_TARGET ${modules})
find_library(iberty_library iberty REQUIRED)

add_library(cohort_libraries INTERFACE)
target_link_libraries(cohort_libraries INTERFACE PkgConfig::packaged ${iberty_library} $<${HAVE_ZYDIS}:${ZYDIS_LIBRARY}>
    Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(cohort_libraries INTERFACE LINKER:--as-needed)
