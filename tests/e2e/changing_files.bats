#!/usr/bin/env bats
# Files that shrink, are overwritten or are laid out anew while cohort needs them.
# shellcheck disable=SC2016,SC2154

load profiles

id_of() { readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3; exit }'; }
cached_copy() { echo ".cache/cohort/v1/$(id_of "$1").${2:-elf}"; }

# program OUTPUT FIRST SECOND OPTION...: faults in 8,000 pages in one function, and then 100 in another.
program() {
    gcc -O1 -g -fno-toplevel-reorder -x c - -o "$1" -DFIRST="$2" -DSECOND="$3" "${@:4}" <<'C'
static volatile char pages[8100][4096] __attribute__((aligned(4096)));
#define APART __attribute__((noipa, aligned(4096)))
static inline __attribute__((always_inline)) void touch_page(int i) { pages[i][0] = 1; }
APART void SECOND(void) { for (int i = 8000; i < 8100; i++) touch_page(i); }
APART void FIRST(void) { for (int i = 0; i < 8000; i++) touch_page(i); }
int prctl(int, ...);
int main(void) { prctl(41 /* PR_SET_THP_DISABLE */, 1L, 0L, 0L, 0L); FIRST(); SECOND(); return 0; }
C
}

record_faults() { record -e page-faults:u -c 1 -m 1024 "$@"; }

# script_across CHANGE OPTION...: runs CHANGE while script waits for its reader, long before the last sample.
script_across() {
    rm -f pipe
    mkfifo pipe
    COHORT_THREADS=1 cohort script -F comm,pid,tid,time,event,ip,sym,dso "${@:2}" >pipe 2>notes 3>&- &
    local pid=$!
    { head -c 1 >/dev/null && eval "$1" && cat >out; } <pipe
    status=0
    wait "$pid" || status=$?
}

@test "a program that is emptied or overwritten during the run keeps its names and its stacks" {
    program original early late
    local change
    for change in ': >app' 'cp /bin/sh app'; do
        rm -rf .cache
        cp original app
        # The recorder, which is the shell's parent, has taken hold once it maps its temporary copy.
        TMPDIR=$PWD record -e page-faults:u -c 20 --call-graph dwarf,1024 -- sh -c './app
            until grep -q "$PWD/cohort-" /proc/$PPID/maps; do sleep 0.01; done; '"$change"
        cmp original "$(cached_copy original)"
        assert_matches "$(commonest_stack --no-inline)" ';main;early$'
    done
}

@test "a program with no build id that is overwritten during the run never gets the other's names" {
    program app early late -Wl,--build-id=none
    program other wrong false -Wl,--build-id=none
    record_faults -- sh -c './app; sleep 0.05; cp other app'
    run -0 cohort report --stdio --sort sym
    refute_contains "$output" wrong
    assert_note "$output" no-symbols app "has changed"
}

@test "a program that changes while script runs keeps its names, with the cache or without" {
    program original early late
    program other wrong false
    local change cache
    for cache in '' -N; do
        for change in ': >app' 'cp other app'; do
            cp original app
            rm -rf .cache
            record_faults ${cache:+"$cache"} -- ./app
            script_across "$change"
            assert_equal "$status $(grep -c ' late ' out)" "0 100"
        done
    done
}

@test "a program too large to copy that changes while script runs loses its later names, with a note" {
    program original early late
    program other wrong false
    truncate -s 3M original other
    local change
    for change in ': >app' 'cp other app' 'dd if=other of=app conv=notrunc status=none'; do
        cp original app
        record_faults -N -g -- ./app
        script_across "$change"
        assert_equal "$status" 0
        assert_note "$(<notes)" file-changed app
        assert_equal "$(grep -cE ' (wrong|false|late) ' out)" 0
    done
}

@test "a recording that changes while it is read is an error, and one that is touched or renamed over is not" {
    program app early late
    record_faults -o first.data -- ./app
    record_faults -o second.data -- sh -c './app; ./app'
    local change
    for change in ': >perf.data' 'truncate -s 50000 perf.data' 'cp second.data perf.data' \
        'dd if=second.data of=perf.data conv=notrunc status=none'; do
        cp first.data perf.data
        script_across "$change"
        assert_equal "$status" 1
        assert_error "$(<notes)" file-changed perf.data
    done
    cp first.data perf.data
    script_across 'touch perf.data; mv second.data perf.data'
    assert_equal "$status $(grep -c ' late ' out)" "0 100"
}

@test "split DWARF that is emptied while script runs still names the inlined calls" {
    program app early late -gsplit-dwarf
    record_faults -g -- ./app
    script_across 'truncate -c -s 0 ./*.dwo' --inline
    assert_equal "$status" 0
    assert_equal "$(grep -B1 ' late ' out | grep -c touch_page)" 100
}

@test "two layouts of one build each get their names, from the cache and from archives" {
    need_program patchelf
    program plain early late -no-pie
    cp plain patched
    patchelf --set-rpath "/opt/$(printf 'x%.0s' {1..300})" patched
    record_faults -o plain.data -- ./plain
    record_faults -o patched.data -- ./patched
    cp plain app
    record_faults -o both.data -- sh -c './app; cp patched new; mv new app; ./app'
    early_samples() { cohort script -i "$1" -F ip,sym | grep -c ' early$'; }
    counts() { for name in plain patched both; do early_samples "$name.data$1"; done | xargs; }
    assert_equal "$(counts '')" "8000 8000 16000"
    rm plain patched app
    assert_equal "$(counts '')" "8000 8000 16000"
    for name in plain patched both; do cohort archive "$name.data"; done
    rm -r .cache
    assert_equal "$(counts .archive)" "8000 8000 16000"
}

@test "a spoiled copy in the cache is never used, and the next recording replaces it" {
    program app early late
    program other wrong false
    truncate -s +8K other
    record_faults -- ./app
    local copy spoil
    copy=$(cached_copy app)
    for spoil in 'cat other' 'head -c 9000 app' 'head -c 4096 app; head -c 99999 /dev/zero' 'true'; do
        eval "$spoil" >"$copy"
        assert_equal "$(hottest)" early
        record_faults -- ./app
        cmp app "$copy"
    done
    head -c 9000 app >"$copy"
    truncate -s 9000 app
    assert_note "$(cohort report 2>&1)" no-symbols app truncated
}

@test "a spoiled debug file in the cache is replaced although the program's copy is sound" {
    program app early late
    objcopy --only-keep-debug app app.debug
    objcopy --strip-all --add-gnu-debuglink=app.debug app
    record_faults -- ./app
    truncate -s 2000 "$(cached_copy app debug)"
    record_faults -- ./app
    rm app app.debug
    assert_equal "$(hottest)" early
}

@test "a shared file of dwz that another build has replaced gives no names" {
    need_program dwz
    local name
    for name in touch_page wrong_name; do
        program "$name" early late "-Dtouch_page=$name"
        program twin other_early other_late "-Dtouch_page=$name"
        dwz -m "$PWD/$name.dwz" "$name" twin
    done
    record_faults -g -- ./touch_page
    inlined() { cohort script -F ip,sym | grep -B1 ' late$' | awk '/inlined/ { print $2 }' | uniq -c | xargs; }
    assert_equal "$(inlined)" "100 touch_page"
    cp wrong_name.dwz touch_page.dwz
    assert_equal "$(inlined)" "100 touch_page"
    cohort cache clear
    assert_equal "$(inlined)" "100 ??"
}
