# What cmake --install copies. Each component is one package of packaging/make-debs.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS cohort)

# Whoever puts this folder first on PATH gets cohort for perf. In bin, the link would take perf's place for everyone.
file(RELATIVE_PATH program_from_link ${CMAKE_INSTALL_FULL_LIBEXECDIR}/cohort ${CMAKE_INSTALL_FULL_BINDIR}/cohort)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/installed_link)
file(CREATE_LINK ${program_from_link} ${PROJECT_BINARY_DIR}/installed_link/perf SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/installed_link/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/cohort)
install(PROGRAMS scripts/local-clickhouse DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/cohort)

configure_file(packaging/cohort-push.service.in cohort-push.service @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cohort-push.service DESTINATION lib/systemd/system)

install(FILES packaging/cohort.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME cohort)
set(COHORT_ZSH_FOLDER ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING "Where zsh looks for completions")
install(FILES packaging/_cohort DESTINATION ${COHORT_ZSH_FOLDER})
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The program writes its own manual pages, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT man1/cohort.1
        COMMAND ${CMAKE_COMMAND} -DCOHORT=$<TARGET_FILE:cohort> -DFOLDER=man1 -P ${PROJECT_SOURCE_DIR}/packaging/manual_pages.cmake
        DEPENDS cohort packaging/manual_pages.cmake)
    add_custom_target(manual_pages ALL DEPENDS man1/cohort.1)
    install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 TYPE MAN)
endif()

install(TARGETS cohort_shared cohort_static EXPORT cohort-targets
    LIBRARY COMPONENT library NAMELINK_COMPONENT development
    ARCHIVE COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS cohort_reader LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/cohort COMPONENT library)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(FILES src/library/cohort.h TYPE INCLUDE)

# `man cohort_begin` opens the one page.
install(FILES packaging/libcohort.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
file(STRINGS src/library/cohort.map exported REGEX "cohort_[a-z_]+;")
string(REGEX MATCHALL "cohort_[a-z_]+" functions "${exported}")
foreach(function IN LISTS functions)
    file(CONFIGURE OUTPUT man3/${function}.3 CONTENT ".so man3/libcohort.3\n")
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/man3 TYPE MAN)

# Both kinds of description find the library relative to themselves, so the prefix may be moved.
file(RELATIVE_PATH prefix_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" prefix_from_pkgconfig ${prefix_from_pkgconfig})
list(JOIN static_link_flags " " private_libraries)
configure_file(packaging/cohort.pc.in cohort.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cohort.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cohort-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT cohort-targets NAMESPACE cohort:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cohort)
install(FILES packaging/cohort-config.cmake ${PROJECT_BINARY_DIR}/cohort-config-version.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cohort)
