#!/usr/bin/env bats
# The terminal interface, driven through tmux.
# shellcheck disable=SC2016,SC2154

load profiles

lacks() { ! shows "$1"; }
row() { screen | sed -n "$(($1 + 2))p"; }
row_is() { [[ $(row "$1") =~ $2 ]]; }

# open COMMAND: runs it in a terminal, which then shows its status and whether echo is on.
open() { open_terminal "sh -c 'echo \$\$ >pid; exec $1'; echo status \$?; stty -a | grep -ow -- '-\\?echo'; sleep 100"; }

# press KEY... PATTERN: presses the keys, and waits for the screen to match.
press() {
    terminal send-keys "${@:1:$#-1}"
    eventually shows "${*: -1}" || fail "$(screen)"
}

@test "a report sorts by a member, switches its numbers, searches, and says why" {
    record --group cpu-clock:u,page-faults:u -- smear 10 2000 30000000
    open "cohort report"
    eventually row_is 1 compute
    press 1 '\[page-faults:u\]'
    row_is 1 touch
    press p Samples
    press p Period
    press w 'withheld: too few samples|at 95% confidence'
    press x / c o m p u Enter '/compu'
    row_is 1 compute
    lacks touch
    press '?' 'sort by that member'
    press x q $'status 0\necho'
}

@test "from a row to its code, along a call, and back" {
    record -e cpu-clock:u --call-graph dwarf -- calls nested
    open "cohort report --no-children --no-inline"
    eventually row_is 1 inner
    press Enter 'outer.*nested.*main'
    press Down a '\| outer \| calls'
    press / i n n e r '>' Enter Enter '\| inner \| calls'
    shows 'work.h:[0-9]+ \(spin, inlined\)'
    press s 'Percent'
    eventually lacks work.h
    press q '\| outer \| calls'
    press q r 'callees'
    press d 'dso: calls'
    press t 'comm: calls'
    terminal send-keys Left
    eventually lacks 'comm: calls'
    shows 'dso: calls'
}

@test "the table sorts by self or by children" {
    record -e cpu-clock:u --call-graph dwarf -- calls nested
    open "cohort report --no-inline"
    eventually shows 'by children'
    row_is 1 ' 0\.00% '
    press s 'by self'
    row_is 1 inner
    press 0 p 'by self.*Samples'
    press s 'by children'
    eventually row_is 1 '% +0 '
}

@test "a peek walks from a function to its caller, to code, and back" {
    record -e cpu-clock:u --call-graph dwarf -- calls recursion 5
    open "cohort report --no-children --no-inline"
    eventually row_is 1 inner
    press c 'callers and callees of inner'
    eventually row_is 1 'caller +100\.00% .* descend'
    press Up Enter 'caller [^|]* recursion.*function [^|]* descend \(recursive\).*callee [^|]* inner'
    press a '\| descend \| calls'
    press q Left 'callers and callees of inner'
    press q 'q quit'
    press q $'status 0\necho'
}

@test "a peek of a group keeps its roles on a narrow screen" {
    record --group cpu-clock:u,page-faults:u --call-graph dwarf -- calls nested
    open "cohort report --no-inline"
    eventually shows 'by children'
    press s c 'by self .*caller [^|]* outer.*function [^|]* inner'
}

@test "a hierarchy opens level by level, and a search opens the way to its matches" {
    record -e cpu-clock:u -- calls threads first second
    open "cohort report --hierarchy"
    eventually shows 'Command / Shared Object / Symbol'
    eventually row_is 2 '^\+.*% +(first|second)'
    press Enter $'\n-'
    eventually row_is 2 '% +calls'
    lacks inner
    press a 'no code'
    press Down Enter Down a '\| inner \| calls'
    press q C 'Command /'
    eventually lacks inner
    press / i n n e r Enter '\[\.\] inner.*\[\.\] inner'
}

@test "a note that is longer than the screen is wide is wrapped" {
    record -e cpu-clock:u -- calls nested
    open "cohort report"
    eventually row_is 1 inner
    terminal resize-window -x 40 -y 24
    press c $'no stacks.*\n.*-g'
    refute_contains "$(screen | tail -n 4)" '…'
}

@test "after a jump within a function, Left goes back and stays in the code" {
    record -e cpu-clock:u -- calls nested
    open "cohort report"
    eventually row_is 1 inner
    press a '\| inner \| calls'
    # Only the code has a search of its own that can fail so.
    press / '<' i n n e r + Enter Enter Left / n o n e s u c h Enter 'Nothing matches'
    shows '\| inner \| calls'
}

@test "wide and hostile names stay in their columns through a resize" {
    record -e cpu-clock:u -- calls threads $'日本語' $'\e[2Jx'
    open "cohort report --sort comm,sym"
    eventually shows '日本語 +\[\.\] inner'
    shows '\\x1b\[2Jx +\[\.\] inner'
    terminal resize-window -x 20 -y 4
    press '?' Keys
    terminal resize-window -x 120 -y 30
    press x '日本語 +\[\.\] inner'
}

@test "the terminal is put back after a signal" {
    record -e cpu-clock:u -- calls nested
    open "cohort annotate"
    eventually shows '\| inner \| calls'
    kill -TERM "$(cat pid)"
    eventually shows $'status 143\necho'
    assert_equal "$(terminal display-message -p '#{alternate_on}')" 0
}

@test "top updates, annotates, and ends its command when the user quits" {
    need_events
    open "cohort top -d 0.1 -z -K -- calls nested 100000"
    eventually row_is 1 inner
    local workload
    workload=$(pgrep -P "$(cat pid)")
    STARTED+=("$workload")
    press a '^ (9[0-9]|100)\.[0-9]+% of [^ ]+ \| inner \| calls'
    press q q $'status 0\necho'
    [[ ! -e /proc/$workload ]]
}

@test "a command that ends leaves its profile and its complaints on the terminal" {
    need_events
    printf '%s\n' 'calls nested 100; echo oops >&2; exit 7' >job
    open "cohort top -K -E 2 -- sh job"
    eventually shows 'inner.*oops.*status 7'
}

@test "a screen ends when its terminal goes, even with SIGHUP ignored" {
    need_program tmux
    record -- calls nested 100
    for command in report annotate "top -d 0.1 -K -- calls nested 100000"; do
        rm -f ended
        open_terminal "trap '' HUP; cohort $command; touch ended"
        eventually shows inner
        terminal kill-server
        eventually test -e ended
    done
}
