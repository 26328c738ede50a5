#!/usr/bin/env bats
# Go: names, lines and stacks from the runtime's own table.
# shellcheck disable=SC2016,SC2154

load profiles

dwarf() { record -e cpu-clock:u --call-graph dwarf "$@"; }

# build SOURCE OPTION...: Go's cache outlasts the test, as compiling the runtime takes long.
build() {
    need_program go
    GOCACHE=$COHORT_BUILD/go-cache GOPROXY=off go build -o program "${@:2}" "$WORKLOADS/go/$1.go"
}

# share PATTERN: the percentage of the samples whose stacks, as "outermost;...;innermost", match.
share() {
    cohort export --format folded -o - 2>/dev/null |
        PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { part += $NF } END { print int(100 * part / all) }'
}

assert_shares() {
    assert_between "$(share '^program;runtime.goexit;[^;]*;main.caller;main.heavy[; ]')" 70 80
    assert_between "$(share ';main.caller;main.(heavy|light);main.step ')" 50 100
}

@test "a stripped program has its names, inlined calls and stacks, however it was linked" {
    local way
    for way in exe:internal pie:internal exe:external pie:external; do
        build shares -buildmode="${way%:*}" -ldflags="-s -w -linkmode=${way#*:}"
        strip program
        dwarf -F 2000 -- ./program
        assert_shares || fail "built as $way"
    done
}

@test "the same where pointers are only in relocations" {
    need_program ld.lld
    build shares -buildmode=pie -ldflags='-s -w -linkmode=external -extldflags=-fuse-ld=lld'
    dwarf -- ./program
    assert_shares
}

@test "lines and inlined calls are those that addr2line finds in the DWARF" {
    build shares
    mv program whole
    strip whole -o program
    record -e cpu-clock:u -g -- ./program collect
    cohort script --format jsonl --max-stack 1 -F +srcline 2>/dev/null | jq -r 'select(.dso | endswith("program")) | .ip as $ip
        | [$ip, (.stack[] | select(.ip == $ip) | "\(.file | sub(".*/"; "")):\(.line)")] | join(" ")' | sort -u >sampled
    # Go's table and its DWARF give different lines to some of the NOPs that align jumps.
    go tool objdump whole | awk '$4 ~ /^NOP/ { print $2 " " }' >padding
    grep -vFf padding sampled >ours
    assert_between "$(grep -c ' .* ' ours)" 5 100000
    # shellcheck disable=SC2046
    assert_equal "$(<ours)" "$(addr2line -ais -e whole $(cut -d' ' -f1 ours) | xargs | sed 's/ 0x/\n0x/g; s/0x0*/0x/g')"
}

@test "the stacks of the scheduler and the collector are whole, and lead back to their goroutines" {
    build shares -ldflags='-s -w'
    dwarf -- ./program collect
    report
    assert_json out.json '.stacks.complete > .samples * 0.97'
    assert_between "$(share '^program;runtime.goexit;.*;runtime.systemstack;')" 1 100
    record -e cpu-clock:u -g -- ./program collect
    report
    assert_json out.json '.stacks.complete > .samples * 0.9'
}

@test "stacks pass through cgo, or say what would let them" {
    build through_c -ldflags='-s -w'
    dwarf -- ./program
    assert_between "$(share '^program;runtime.goexit;runtime.main;main.main;main.middle;.*runtime.asmcgocall;')" 30 70
    assert_between "$(share '^program;runtime.goexit;runtime.main;main.main;main.middle;.*;main.calledBack ')" 30 70
    dwarf --no-unwind -F 500 -- ./program
    assert_between "$(share '^program;.cut: goroutine not reached.;runtime.asmcgocall;')" 30 70
    assert_note "$(cohort report 2>&1)" cut-stacks -fno-omit-frame-pointer --no-unwind
}

@test "the advice for a program with no build id is that of Go's linker" {
    need_program objcopy
    build shares
    objcopy --remove-section .note.gnu.build-id program bare
    run -1 cohort buildid-cache --add bare
    assert_error "$output" unverified-build -ldflags=-B=
    build shares -ldflags=-B=0x1234abcd
    assert_equal "$(cohort buildid-list -i program | cut -c1-8)" 1234abcd
}
