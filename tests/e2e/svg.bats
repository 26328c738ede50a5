#!/usr/bin/env bats
# The SVG flame graphs of export and diff, as pictures and in both browsers. The events are exact.
# shellcheck disable=SC2016,SC2154

load profiles

# record_writes FILE PROGRAM COUNT...
record_writes() { record -g -o "$1" -c 2 -e "mem:0x$(nm "$(command -v "$2")" | awk '$3 == "written" { print $1 }')/8:w/name=writes/u" -- taskset -c "$(first_cpu)" "${@:2}"; }

# Only `second` changes, from 6,000 writes to 1,500; `third` vanishes and `fourth` is new.
draw_change() {
    record_writes old.data shares 6000 6000 2000
    record_writes new.data shares 6000 1500 0 500
    cohort diff --format svg --output change.svg "$@" old.data new.data
}

# frame NAME: the line of change.svg that draws it.
frame() { grep "<title>$1&#10;" change.svg; }

# A stack more than 100 frames deep that ends in a narrow `needle`, and a wide `needle` near the root.
draw_deep() {
    gcc -O0 -no-pie -fno-omit-frame-pointer -x c - -o deep <<'END'
volatile long written;
void needle(int count) { while (count--) written = count; }
void hay(int count) { while (count--) written = count; }
void descend(int depth) { if (depth) descend(depth - 1); else needle(20); }
int main(void) { needle(480); hay(1500); descend(100); }
END
    record_writes deep.data ./deep
    cohort export -i deep.data -o deep.svg
}

# use_in BROWSER PROGRAM
use_in() {
    need "the browser is not instrumented" is_plain_build
    need_program "$2"
    need "npm ci has not been run in tests/node" test -d "$PROJECT/tests/node/node_modules"
    draw_deep
    draw_change
    COHORT_BROWSER=$1 node "$PROJECT/tests/node/svg.js" deep.svg change.svg 3>&-
}

@test "diff's SVG names its terms, and does not paint as grown what only gained share" {
    draw_change
    assert_contains "$(<change.svg)" "writes: from old.data (old) to new.data (new)"
    assert_contains "$(<change.svg)" "Old: 14,000 events. New: 8,000 events (−42.9%). Compares each stack's share"
    assert_matches "$(<change.svg)" '>Change in share:<.*fill="url\(#rose\)"/><text[^>]*>only the share moved<'
    assert_matches "$(frame first)" 'Old: 6,000 events, 42.86% of all.*New: 6,000 events, 75.00% of all.*count: \+0.0%, within noise.*share: \+32.14 points<'
    assert_matches "$(frame first)" 'fill="url\(#rose\)".*>first \(count within noise\)<'
    assert_matches "$(frame second)" 'fill="#5c9fd3".*>second \(share 42.9% → 18.8%\)<'
}

@test "with --absolute, widths, colours, labels and folded stacks are of counts" {
    draw_change --absolute
    assert_contains "$(<change.svg)" "Compares each stack's count, in absolute terms."
    refute_contains "$(<change.svg)" "only the share moved"
    # 12,000 of the 22,000 writes on both sides, in 1,180 pixels.
    assert_matches "$(frame first)" 'width="643.63[^>]*fill="#e2e2e2".*>first<'
    assert_matches "$(frame second)" 'fill="#5c9fd3".*>second \(−75.0%\)<'
    assert_matches "$(frame third)" 'remark=" \(vanished\)".*fill="#5c9fd3"'
    assert_matches "$(frame fourth)" 'remark=" \(new\)".*fill="#ee8433"'
    assert_matches "$(cohort diff --absolute --format folded old.data new.data)" ';first 6000 6000.*;second 6000 1500'
}

@test "a side of several runs weighs their mean" {
    record_writes one.data shares 5000 2000
    record_writes two.data shares 7000 2000
    record_writes new.data shares 6000 4000
    local sides=(--absolute --old one.data --old two.data --new new.data)
    assert_matches "$(cohort diff --format folded "${sides[@]}")" ';first 6000 6000.*;second 2000 4000'
    cohort diff --format svg --output change.svg "${sides[@]}"
    assert_contains "$(<change.svg)" "(old, their mean) to new.data (new)"
    assert_contains "$(<change.svg)" "Old: 8,000 events. New: 10,000 events (+25.0%)."
    assert_contains "$(frame second)" '>second (+100.0%)<'
}

@test "a change at the end of a deep stack is not taken for noise in the other frames" {
    gcc -O0 -no-pie -fno-omit-frame-pointer -x c - -o chains <<'END'
volatile long written;
#define CHAIN(name) void name(int depth, int count) { if (depth) name(depth - 1, count); else while (count--) written = count; }
CHAIN(steady) CHAIN(tripled) CHAIN(grown)
int main(int argc, char **argv) { int is_new = argc > 1; steady(20, 1000); tripled(20, is_new ? 3000 : 1000); grown(0, is_new ? 5600 : 4000); }
END
    record_writes old.data ./chains
    record_writes new.data ./chains new
    cohort diff --absolute --format svg --output change.svg old.data new.data
    assert_contains "$(frame grown)" '>grown (+40.0%)<'
}

@test "in Chromium the SVG opens on the graph, zooms and searches, and needs no script" {
    use_in chromium chromium
}

@test "in Firefox too" {
    use_in firefox firefox-esr
}
