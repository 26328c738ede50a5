#!/usr/bin/env bats
# libcohort as it is installed: the examples of the manual, and the binary interface.

load common

install_here() {
    need_events
    need "an instrumented library needs its runtime" is_plain_build
    cmake --install "$COHORT_BUILD" --prefix "$SCRATCH/usr" >/dev/null
    cp -r "$PROJECT/docs/examples" .
    LIBRARIES=$(dirname "$(find "$SCRATCH/usr" -name libcohort.a)")
    export PKG_CONFIG_PATH=$LIBRARIES/pkgconfig LD_LIBRARY_PATH=$LIBRARIES
}

# run_examples FOLDER
run_examples() {
    run -0 "$1/count"
    assert_matches "$output" 'fill: [1-9][0-9]* page faults, (IPC [0-9]|no IPC: .)'
    run -0 cohort stat --per-region -e page-faults "$1/phases"
    assert_matches "$output" 'warm-up.*steady'
    cohort record -q -g -e cpu-clock:u "$1/phases" >/dev/null
    assert_equal "$("$1/read" | grep -c '^phases in .* cpu-clock:u, [1-9][0-9]* frames$')" "$(cohort script -G -F tid | wc -l)"
}

needed_by() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(lib[a-zA-Z+]*\).*/\1/p' | sort | xargs; }

@test "the examples build with pkg-config, as strict C99 and C++11, and run" {
    install_here
    local strict=(-Wall -Wextra -Wundef -pedantic-errors -Werror) flags compiler
    read -ra flags < <(pkg-config --cflags --libs cohort)
    for compiler in gcc clang; do
        "$compiler" -std=c99 "${strict[@]}" examples/count.c -o count "${flags[@]}"
        "$compiler" -std=c99 "${strict[@]}" examples/read.c -o read "${flags[@]}"
    done
    g++ -std=c++11 "${strict[@]}" examples/phases.cpp -o phases "${flags[@]}"
    run_examples .
}

@test "the header suits C++ of any age, and warns of a scope that ends at once" {
    install_here
    local compiler
    echo '#include <cohort.h>' >old.cpp
    printf '#include <cohort.h>\nvoid work() { cohort::scope("work"); }\n' >slip.cpp
    for compiler in g++ clang++; do
        "$compiler" -std=c++98 -Wall -pedantic-errors -Werror -Iusr/include -fsyntax-only old.cpp
        "$compiler" -std=c++17 -Wall -pedantic-errors -Werror -Iusr/include -fsyntax-only old.cpp
        run -0 "$compiler" -std=c++17 -Iusr/include -fsyntax-only slip.cpp
        assert_contains "$output" nodiscard
    done
}

@test "a plugin with the static library in it may be unloaded before its thread ends" {
    install_here
    gcc -shared -fPIC -Iusr/include examples/count.c -o plugin.so "$LIBRARIES/libcohort.a" -lm
    run -0 plugin_host ./plugin.so
    assert_contains "$output" 'page faults'
}

@test "the examples build with CMake, and run" {
    install_here
    cmake -S examples -B made -DCMAKE_PREFIX_PATH="$SCRATCH/usr" >/dev/null
    cmake --build made >/dev/null
    run_examples made
    refute_contains "$(needed_by made/read)" libcohort
}

@test "a program that only counts loads no library for analysis, whichever way it is linked" {
    install_here
    # shellcheck disable=SC2046
    gcc examples/count.c -o shared $(pkg-config --cflags --libs cohort)
    assert_equal "$(LD_DEBUG=files ./shared 2>&1 | sed -n 's/.*calling init: .*\/\(lib[a-zA-Z]*\)\.so.*/\1/p' | sort | xargs)" "libc libcohort libm"
    # shellcheck disable=SC2046
    gcc examples/count.c -o static $(pkg-config --cflags --static --libs cohort | sed 's/-lcohort/-l:libcohort.a/')
    assert_equal "$(needed_by static)" "libc libm"
    run -0 ./static
    refute_contains "$(needed_by "$LIBRARIES"/cohort/reader-*.so)" curses
}

@test "the symbols are those that programs were linked against, and no others" {
    install_here
    local released=(begin end error_free find_count find_metric find_region reader_close reader_next reader_notes reader_open
        result_free set_create set_free set_result version)
    assert_contains "$(readelf -d "$LIBRARIES/libcohort.so")" '[libcohort.so.1]'
    assert_equal "$(nm -Dj --defined-only "$LIBRARIES/libcohort.so" | grep -v '^COHORT_' | sort)" \
        "$(printf 'cohort_%s@@COHORT_1\n' "${released[@]}")"
    assert_equal "$(nm -gj --defined-only "$LIBRARIES/libcohort.a" | grep -v '^$\|:$' | sort)" "$(printf 'cohort_%s\n' "${released[@]}")"
}

@test "the library has no way to print, exit, fork, or change a signal or a limit" {
    install_here
    local owning='v?fork|clone|system|popen|posix_spawnp?|exec[lv]p?e?|signal|sigaction|alarm|kill|raise|prctl|setrlimit|prlimit'
    owning+='|setpriority|setenv|setlocale|chdir|umask|_?exit|(__)?v?f?printf(_chk)?|f?puts|perror|stdout|stderr'
    run -0 nm -Dj --undefined-only "$LIBRARIES/libcohort.so" "$LIBRARIES"/cohort/reader-*.so
    assert_contains "$output" calloc@
    # The dynamic linker exits if it has no memory for thread-local variables that it left until their first use.
    assert_contains "$(readelf -d "$LIBRARIES"/cohort/reader-*.so)" STATIC_TLS
    assert_empty "$(grep -E "^($owning)(64)?@" <<<"$output")"
}

@test "each function leads to the manual page, which names it, and groff finds no fault" {
    need_program man
    install_here
    local name
    for name in $(nm -gj --defined-only "$LIBRARIES/libcohort.a" | grep '^cohort_[a-z_]*$'); do
        assert_contains "$(MANWIDTH=200 man --warnings -M usr/share/man 3 "$name" 2>>warnings)" "$name("
    done
    assert_empty "$(<warnings)"
}
