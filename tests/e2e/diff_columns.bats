#!/usr/bin/env bats
# diff in perf's layout. The events are exact, so every figure is known.

load profiles

record_shares() {
    record -o "$1.data" -c 1 -e "mem:$(address_of shares written)/8:w/name=writes/u" -- shares "${@:2}"
}

record_three() {
    record_shares a 100 300
    record_shares b 300 200
    record_shares c 0 400
}

# The fields of each row, without perf's padding and its mark before a symbol.
fields() { sed -E '/^(#|$)/d; s/\[\.\] //; s/ *, */,/g; s/^ +| +$//g'; }

@test "ratios, weighted differences and several files have the figures that the counts give" {
    record_three
    assert_equal "$(cohort diff -q -c ratio -t, -s sym a.data b.data)" $'25.00,3.000000,first\n75.00,0.666667,second'
    assert_equal "$(cohort diff -q -c wdiff:2,1 -p -t, -s sym a.data b.data)" $'25.00,100,100,300,first\n75.00,300,-400,200,second'
    assert_equal "$(cohort diff -q -o 2 -c delta -t, -s sym a.data b.data c.data)" \
        $'75.00,-35.00%,+25.00%,second\n25.00,+35.00%,,first'
    assert_equal "$(cohort diff -q -c ratio -t, -s sym c.data a.data)" $'100.00,0.750000,second\n,N/A,first'
    assert_equal "$(cohort diff -q -b -t, -s sym c.data a.data)" '100.00,-25.00%,second'
    assert_equal "$(cohort diff -q -c ratio -t, -s sym -S first --percentage relative a.data b.data)" '100.00,3.000000,first'
    assert_matches "$(cohort diff a.data b.data c.data)" '\[0\] a.data \(Baseline\).*Baseline/0 +Delta Abs/1 +Delta Abs/2'
}

@test "the columns are perf's" {
    need_program perf
    record_three
    local options
    for options in '-c ratio -F -p' '-c wdiff:1,3 -F' '-c delta -o 0' '-c delta -F -b -o 1' '-c ratio -o 2 c.data'; do
        # shellcheck disable=SC2086
        assert_equal "$(cohort diff -t, a.data b.data $options | fields)" "$(perf diff -t, a.data b.data $options | fields)"
    done
}

@test "what perf's layout cannot show is refused" {
    record_three
    local code words
    while read -r code words; do
        # shellcheck disable=SC2086
        run -1 cohort diff a.data b.data $words
        assert_error "$output" "$code"
    done <<'END'
bad-value -o 2
bad-value -c wdiff
bad-value -c wdiff:1,x
bad-value -c ratio:1
bad-value -c cycles
conflicting-options -c ratio --format json
conflicting-options -p --absolute
conflicting-options c.data --fail-above 5
no-effect -c ratio --metric ipc
END
}
