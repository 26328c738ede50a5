# What cmake --install copies, and the .deb that cpack makes of it.

install(TARGETS cohort)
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

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The cohort project")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "cohort counts, records and reports with perf's command lines and file format.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded when they are first wanted, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcapstone4, libjson-c5, libpfm4")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1")
include(CPack)
