# The .deb files that cpack makes: the program, the shared library, and what it takes to build against that.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The cohort project")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME cohort)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "cohort counts, records and reports with perf's command lines and file format.")
# These are loaded when they are first wanted, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PROGRAM_PACKAGE_DEPENDS "libcapstone4, libjson-c5, libpfm4")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "libdebuginfod1")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libcohort1)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "With libcohort a program counts events in its own regions, and reads recordings.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libjson-c5, libpfm4")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libcohort-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The header, the static library and the manual of libcohort.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libcohort1 (= ${PROJECT_VERSION})")
# For linking statically.
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "libdeflate-dev, libdw-dev, libelf-dev, liblzma-dev, libzstd-dev, libzydis-dev")
include(CPack)
