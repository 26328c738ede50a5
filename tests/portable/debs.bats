#!/usr/bin/env bats
# The .deb files in the build folder.

load common

@test "lintian finds only what is the owner's to choose: the licence and the maintainer" {
    local allowed='no-copyright-file|malformed-contact|bogus-mail-host-in-debian-changelog'
    # Only a build for the prefix /usr, as ./dev package makes, has a library folder for its architecture.
    grep -qx CMAKE_INSTALL_PREFIX:PATH=/usr "$COHORT_BUILD/CMakeCache.txt" || allowed+='|pkg-config-unavailable-for-cross-compilation'
    run lintian --no-cfg --display-level '>=warning' "$COHORT_BUILD"/*.deb
    assert_equal "$(grep -c no-copyright-file <<<"$output")" 3
    assert_empty "$(grep -E '^[EW]:' <<<"$output" | grep -vE ": ($allowed)")"
}

@test "the program's package depends on each library that it links or loads" {
    local depends library count=0
    depends=$(dpkg-deb --field "$COHORT_BUILD"/cohort_*.deb Depends Suggests)
    for library in $(objdump -p "$COHORT_BUILD/cohort" | awk '$1 == "NEEDED" { print $2 }') \
        $(strings "$COHORT_BUILD/cohort" | grep -xE 'lib(capstone|pfm|json-c|debuginfod|curl)\.so\.[0-9]+'); do
        assert_contains "$depends" "$(dpkg-query --search "*/$(gcc -print-multiarch)/$library" | cut -d : -f 1)"
        count=$((count + 1))
    done
    assert_between "$count" 12 30
}

@test "the unpacked program runs, also under the name perf, which is not in bin" {
    dpkg-deb --extract "$COHORT_BUILD"/cohort_*.deb .
    assert_equal "$(ls usr/bin)" cohort
    assert_equal "$(realpath usr/libexec/cohort/perf)" "$SCRATCH/usr/bin/cohort"
    assert_equal "$(usr/bin/cohort --version)" "$(command cohort --version)"
}
