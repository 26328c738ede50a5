#!/usr/bin/env bats
# LLVM's perf2bolt and llvm-profgen, which run a program called perf and parse its exact words.
# shellcheck disable=SC2154

load profiles

# Debian keeps the tools of each version in a folder of their own, and perf2bolt goes by the name that it is run under.
llvm_tool() { command -v "$1" || compgen -G "/usr/lib/llvm-*/bin/$1" | sort -V | tail -1 | grep .; }
need_llvm_tool() { need "$1 is not installed" llvm_tool "$1"; }

# through_cohort TOOL ARGUMENT...
through_cohort() {
    mkdir -p link
    ln -sf "$COHORT_BUILD/cohort" link/perf
    PATH=$PWD/link:$PATH "$(llvm_tool "$1")" "${@:2}"
}

# Its code starts at the start of the file, as make_up.py maps it.
build_app() {
    gcc -O1 -g -Wl,--emit-relocs,--build-id,-z,noseparate-code -x c -o app "$@" - <<'END'
volatile long sum;
__attribute__((noinline)) void step(void) { sum++; }
__attribute__((noinline)) void grind(void) { for (long i = 0; i < 30000000; i++) sum += i; }
int main(void) { step(); grind(); return 0; }
END
}

# Five samples, each of which has main call step, and step return.
make_up_branches() {
    build_app -no-pie
    local call back
    call=0x$(objdump -d app | awk '/\t(call|bl)[ \t].*<step>/ { print $1 }' | tr -d :)
    back=0x$(objdump -d --disassemble=step app | awk '/\tret/ { print $1 }' | tr -d :)
    for _ in 1 2 3 4 5; do
        echo "chain=$call+5 branches=$back>$call+5>2,$call>step>2"
    done | python3 "$BATS_TEST_DIRNAME/make_up.py" perf.data app branches
}

@test "perf2bolt reads samples without branch stacks" {
    need_llvm_tool perf2bolt
    build_app
    record -e cpu-clock:u ./app
    run -0 through_cohort perf2bolt -nl -p perf.data -o app.fdata app
    assert_contains "$output" 'matched build-id'
    assert_equal "$(awk '$2 == "grind" { samples += $4 } END { print samples }' app.fdata)" \
        "$(cohort script -i perf.data -F ip -S grind | wc -l)"
}

@test "perf2bolt reads branch stacks" {
    need_llvm_tool perf2bolt
    make_up_branches
    run -0 through_cohort perf2bolt -p perf.data -o app.fdata app
    assert_contains "$output" 'read 5 samples and 10 LBR entries'
    assert_matches "$(grep ' step 0 ' app.fdata)" '^1 main [0-9a-f]+ 1 step 0 0 5$'
}

@test "llvm-profgen reads branch stacks" {
    need_llvm_tool llvm-profgen
    make_up_branches
    run -0 through_cohort llvm-profgen --perfdata perf.data --binary app --output app.prof --format text
    assert_matches "$(grep ^step: app.prof)" '^step:[1-9][0-9]*:5$'
}

@test "script has the words that those tools look for" {
    make_up_branches
    run -1 cohort script -i perf.data -F pid,event,addr,ip
    assert_matches "$output" "Samples for '.*' event do not have ADDR attribute set. Cannot print 'addr' field."
    run -0 cohort script -i perf.data --show-mmap-events -F ip,brstack --pid 100
    assert_matches "${lines[0]}" '^PERF_RECORD_MMAP2 100/100: \[0x400000\(0x100000\) @ 0 .*\]: r-xp /.*/app$'
    assert_matches "${lines[1]}" '^ +[0-9a-f]+( 0x[0-9a-f]+/0x[0-9a-f]+/P/-/-/0/ ){2}$'
}
