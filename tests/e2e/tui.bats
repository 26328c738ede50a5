#!/usr/bin/env bats
# The terminal interface, driven through tmux.
# shellcheck disable=SC2016,SC2154

load profiles

lacks() { ! shows "$1"; }
row() { screen | sed -n "$(($1 + 2))p"; }
row_is() { [[ $(row "$1") =~ $2 ]]; }

# The row that is in reverse video, below the title and the headings.
selected() { terminal capture-pane -e -p -S 2 | grep -m 1 -P '\e\[(\d+;)*7(;\d+)*m' | sed 's/\x1b\[[0-9;]*m//g'; }
selected_is() { [[ $(selected) =~ $1 ]]; }

# open COMMAND: runs it in a terminal, which then shows its status and whether echo is on.
open() { open_terminal "sh -c 'echo \$\$ >pid; exec $1'; echo status \$?; stty -a | grep -ow -- '-\\?echo'; sleep 100"; }

# press KEY... PATTERN: presses the keys, and waits for the screen to match.
press() {
    terminal send-keys "${@:1:$#-1}"
    eventually shows "${*: -1}" || fail "$(screen)"
}

# move KEY... PATTERN: presses the keys, and waits for the selected row to match.
move() {
    terminal send-keys "${@:1:$#-1}"
    eventually selected_is "${*: -1}" || fail "$(screen)"
}

# clear_away KEY PATTERN: presses the key, and waits for what matches to go.
clear_away() {
    shows "$2" || fail "$(screen)"
    terminal send-keys "$1"
    eventually lacks "$2" || fail "$(screen)"
}

# leave KEY...: the keys must end the program. One that is killed instead neither checks for leaks nor writes its coverage.
leave() { press "$@" $'status 0\necho'; }

# record_writes SOURCE [NAME...]: builds ./program, and samples each of its writes, as one event for each name.
record_writes() {
    gcc -O0 -g -no-pie -pthread -x c "$1" -o program
    local name events=() address
    address=$(nm program | awk '$3 == "written" { print $1 }')
    for name in writes "${@:2}"; do
        events+=(-e "mem:0x$address/8:w/name=$name/u")
    done
    record -g -c 1 "${events[@]}" -- taskset -c "$(first_cpu)" ./program
}

@test "the cursor moves by lines and pages, and Tab goes round the events" {
    record_writes "$WORKLOADS/branching.c" second third
    open "cohort report --no-inline --no-children --sort comm,sym"
    eventually selected_is '50\.00% +child +\[\.\] crunch'
    move Down '20\.00%'
    move Up '50\.00%'
    move End '5\.00%'
    move Home '50\.00%'
    # Three rows are left between the headings and the footer.
    terminal resize-window -x 80 -y 6
    eventually row_is 4 'q quit'
    move PageDown ' 5\.00%'
    lacks '50\.00%'
    move PageUp '50\.00%'
    press Tab '^ second \(2 of 3\)'
    press Tab Tab '^ writes \(1 of 3\)'
    press BTab '^ third \(3 of 3\)'
    press z 'does nothing here'
    leave q
}

@test "call graphs open, close and turn round, and Esc undoes one choice at a time" {
    record_writes "$WORKLOADS/branching.c"
    open "cohort report --no-inline --no-children --sort comm,dso,sym"
    eventually selected_is 'child +program +\[\.\] crunch'
    move / l e a x BSpace f Enter '20\.00% .* leaf'
    press + '\+ +15\.00% left.*\+ +5\.00% right'
    press p ' 300 left.* 100 right'
    press p p '15\.00% left'
    press Down Enter '- +15\.00% left.*15\.00% main.*5\.00% right'
    clear_away Enter main
    clear_away C left
    selected_is leaf
    press E '- +15\.00% left.*15\.00% main.*\+ +5\.00% right'
    press r '\| callees \|'
    lacks left
    press r '\| callers \|'

    press t 'comm: program'
    press d 'comm: program \| dso: program \| /leaf'
    clear_away Escape /leaf
    shows needle
    clear_away Escape 'dso: program'
    lacks crunch
    clear_away Escape 'comm: program'
    press Enter be_child
    clear_away Escape be_child
    press / x y z Enter 'Nothing matches'
    press / l 'Search: l_'
    clear_away Escape 'Search:'
    leave q
}

@test "in code, the keys visit the hot instructions in order, change the numbers, search and follow" {
    cat >hot.c <<'END'
volatile long written;
static void callee(void) { written = 0; }
int main(void)
{
    for (int i = 0; i < 30; i++) written = 1;
    for (int i = 0; i < 50; i++) written = 2;
    for (int i = 0; i < 20; i++) written = 3;
    callee();
    return 0;
}
END
    record_writes hot.c
    open "cohort annotate main"
    eventually selected_is '^ +50\.00 '
    move Tab '^ +30\.00 '
    move Tab '^ +20\.00 '
    move BTab '^ +30\.00 '
    move H '^ +50\.00 '
    move t '^ +50 '
    shows Samples
    press p Period
    move t '^ +50\.00 '
    press w 'make no metric'
    move x Home / w r i t t e n Space = Enter 'written = 1'
    move n 'written = 2'
    press Enter 'not a jump'

    move Home / '<' m a i n + Enter '<main\+'
    local jump target
    jump=$(selected | tr -d '│→' | xargs)
    [[ $jump =~ 0x([0-9a-f]+)\ \<main ]]
    target=${BASH_REMATCH[1]}
    move Enter " $target: "
    move Left "${jump%% *}"
    move / '<' c a l l e e Enter '<callee>'
    press Enter '\| callee \| program'
    press Left '\| main \| program'
    selected_is '<callee>'
    press Escape 'q quit'
    leave q
}

@test "an inlined call opens at its own code, and a zoom to a thread is undone by the same key" {
    record_writes "$WORKLOADS/branching.c"
    open "cohort report --no-children --sort tid,sym -g callee"
    eventually selected_is 'child .* crunch'
    press / l e a f Enter c 'callers and callees of leaf'
    press / s t o r e Enter a '\| leaf \| program'
    selected_is '^ +100\.00 '
    shows 'store, inlined'
    press q q Escape 'crunch'
    press t 'tid: +[0-9]+:child'
    lacks helper
    press t helper
    leave q
}

@test "a peek searches, sorts and changes its numbers" {
    record_writes "$WORKLOADS/branching.c"
    open "cohort report --no-inline --no-children --sort sym"
    eventually selected_is crunch
    press / l e a f Enter c 'callers and callees of leaf'
    selected_is 'function .* leaf'
    move / R I G H Enter 'caller +25\.00% .* right'
    press / x y z Enter 'Nothing matches'
    press Enter 'by children \| callers and callees of right'
    press s 'by self \| callers and callees of right'
    move p 'function .* 10\.00% +100 .* right'
    press 1 'no such member'
    press w 'make no metric'
    move x Escape 'caller .* right'
    press Escape 'q quit'
    leave q
}

@test "the notes and the keys are listed in a box that scrolls, and a long name scrolls sideways" {
    local name=start_of_a_name_that_is_far_longer_than_the_screen_is_wide_and_then_goes_on_and_on_to_its_end
    echo "volatile long written; void $name(void) { written = 1; } int main(void) { $name(); }" >long.c
    record_writes long.c
    open "cohort report --no-children --sort sym --ignore nonesuch"
    eventually selected_is 'start_of.*…'
    move '>' '>' '>' '_its_end'
    lacks start_of
    move '<' '<' '<' 'start_of.*…'
    shows 'i [0-9]+ note'
    press i 'could not see.*nonesuch'
    clear_away x nonesuch
    terminal resize-window -x 80 -y 8
    eventually row_is 6 'q quit'
    press '?' 'PgUp.*Up and Down scroll'
    clear_away Down PgUp
    press Up PgUp
    leave x q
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
    leave x q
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
    leave q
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
    leave q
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
    leave q
}

@test "a peek of a group keeps its roles on a narrow screen" {
    record --group cpu-clock:u,page-faults:u --call-graph dwarf -- calls nested
    open "cohort report --no-inline"
    eventually shows 'by children'
    press s c 'by self .*caller [^|]* outer.*function [^|]* inner'
    leave q q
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
    leave q
}

@test "a note that is longer than the screen is wide is wrapped" {
    record -e cpu-clock:u -- calls nested
    open "cohort report"
    eventually row_is 1 inner
    terminal resize-window -x 40 -y 24
    press c $'no stacks.*\n.*-g'
    refute_contains "$(screen | tail -n 4)" '…'
    leave q
}

@test "after a jump within a function, Left goes back and stays in the code" {
    record -e cpu-clock:u -- calls nested
    open "cohort report"
    eventually row_is 1 inner
    press a '\| inner \| calls'
    # Only the code has a search of its own that can fail so.
    press / '<' i n n e r + Enter Enter Left / n o n e s u c h Enter 'Nothing matches'
    shows '\| inner \| calls'
    leave q q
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
    leave q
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
    leave q q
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
