#!/usr/bin/env bats
# --focus, --ignore, --hide and --parent in each command, and the names of source files.
# shellcheck disable=SC2016,SC2154

load profiles

# A sample for each of the workload's faults.
record_faults() { record -e page-faults:u -c 1 -d "$@" -- callers; }

# ways OPTION...: the folded stacks of `poke`'s faults, from main on. The few others fall below 100.
ways() { cohort export "$@" 2>/dev/null | awk '$NF >= 100 { sub(/.*;main;/, ""); print $1, $2 - $2 % 100 }' | sort | paste -sd,; }

# own KEY OPTION...: the rows with hundreds of samples of their own.
own() {
    report --sort "$@" 2>/dev/null
    jq -r --arg key "$1" '.tables[0].rows[] | .self[0].samples as $n | select($n >= 100) | "\(.[$key]) \($n - $n % 100)"' out.json | sort | paste -sd,
}

@test "--focus keeps and --ignore drops the samples with a matching frame, inlined or not" {
    record_faults -g
    assert_equal "$(ways --focus '^parse$')" "parse;helper;touch;poke 200,parse;touch;poke 100"
    assert_equal "$(ways --focus shad)" "draw;shade;touch;poke 800"
    assert_equal "$(ways --ignore 'helper|shade')" "parse;touch;poke 100"
    assert_equal "$(ways --focus draw --ignore helper)" "draw;shade;touch;poke 800"
    assert_equal "$(ways --ignore parse --ignore shade)" "draw;helper;touch;poke 400"
    assert_empty "$(ways --focus shade --no-inline)"
    assert_equal "$(cohort script --focus shade --focus helper -G -F ip,sym | grep -c touch)" 1400
    assert_equal "$(own symbol --focus shade --no-children -g none)" "touch 800"

    # As in pprof, shares are of all samples unless the user says otherwise.
    assert_matches "$(rows cohort --focus shade --sort sym --no-children -g none)" '^ [45][0-9]\.[0-9]+% \[\.\] touch$'
    assert_equal "$(rows cohort --focus shade --sort sym --no-children -g none --percentage relative)" ' 100.00% [.] touch'
}

@test "--hide takes frames out, and their samples go to the caller in every view" {
    record_faults -g
    assert_equal "$(ways --hide 'helper|shade')" "draw;touch;poke 1200,parse;touch;poke 300"
    assert_equal "$(ways --hide 'touch|poke')" "draw;helper 400,draw;shade 800,parse 100,parse;helper 200"
    assert_equal "$(ways --hide touch --focus shade)" "draw;shade;poke 800"
    assert_equal "$(ways --hide 'shade|poke' --focus shade)" "draw;touch 800"
    local view
    for view in --children --no-children; do
        assert_equal "$(own symbol --hide 'touch|poke' "$view")" "draw 800,helper 600,parse 100"
        assert_equal "$(own symbol --hide touch "$view")" "poke 1500"
    done
    assert_equal "$(own symbol --hide 'touch|poke' --symbols helper)" "helper 600"
    assert_equal "$(own srcline --hide 'touch|poke' --focus shade)" "callers.c:$(grep -n 'touch(800)' "$WORKLOADS/callers.c" | cut -d: -f1) 800"
    assert_matches "$(commonest_stack --hide 'touch|poke|draw')" ';main;shade$'
    assert_matches "$(cohort script --hide 'touch|poke|draw' --focus shade -F ip,sym | head -3 | tr -s ' \t\n' ' ')" '^ [0-9a-f]+ shade \(inlined\) [0-9a-f]+ main $'
    assert_equal "$(cohort script --hide 'touch|poke' --focus shade -G -F ip,sym | grep -c draw)" 800
    assert_contains "$(cohort annotate --stdio --hide 'touch|poke' --focus poke helper)" "with 600 samples"
    assert_contains "$(cohort annotate --stdio --focus shade touch)" "with 800 samples"
    cohort flame --hide helper -i perf.data -o hidden.html
    cohort flame -i perf.data -o whole.html
    run -1 cmp -s hidden.html whole.html
}

@test "a whole stack stays whole when its outermost frames are hidden" {
    record_faults -g
    run -0 cohort report --stdio --focus shade --hide 'main|libc|start'
    refute_note "$output" cut-stacks
    refute_contains "$output" main
    report --focus shade --hide 'main|libc|start'
    assert_json out.json '.stacks | .complete > 0 and .complete == add'
}

@test "the filters choose the same stacks as pprof's" {
    need_program go
    record_faults -g
    cohort export --format pprof -o whole.pb.gz
    table() { go tool pprof -symbolize=none -top -nodefraction 0 "$@" | awk '$2 ~ /%$/ && $1 ~ /^[0-9]/ { print $6, $1, $4 }' | sort; }
    local filters
    for filters in '--focus=^helper$' '--ignore=^(shade|parse)$' '--hide=^(poke|helper)$' '--focus=^draw$ --hide=^(touch|poke|draw)$'; do
        read -ra filters <<<"$filters"
        cohort export --format pprof -o filtered.pb.gz "${filters[@]}"
        assert_equal "$(table filtered.pb.gz)" "$(table "${filters[@]}" whole.pb.gz)"
    done
}

@test "diff filters both sides" {
    record_faults -g -o old.data
    record_faults -g -o new.data
    run -0 cohort diff --focus '^(helper|shade)$' --hide '^(touch|poke)$' --ignore parse --ignore absent old.data new.data
    assert_note "$output" no-match absent
    assert_matches "$output" '2[0-9]\.[0-9]+% +2[0-9]\.[0-9]+% [^%]+%~? +callers +helper'
    refute_contains "$output" touch
}

@test "top filters as it goes" {
    need_events
    run -0 cohort top --stdio -e page-faults:u -c 1 -g -d 60 -n --no-children --sort sym --focus shade --hide 'touch|poke' --ignore absent -- callers
    assert_matches "$output" '100.00% +800 +\[\.\] draw'
    assert_note "$output" no-match absent
}

@test "waits lists the chosen waits, and still knows their reasons" {
    need_kernel_events
    cohort waits --save perf.data -- callers sleep
    run -0 cohort waits --focus '^nap$' --hide 'sleep|timer'
    assert_matches "$output" 'timer: callers, 1 wait[[:space:]]+in nap < main'
    refute_contains "$output" doze
    run -0 cohort waits --ignore '^nap$' --hide absent
    assert_contains "$output" "doze < main"
    refute_contains "$output" "nap <"
    assert_note "$output" no-match absent
}

@test "mem report lists and adds up accesses under their callers" {
    record_faults -g
    assert_equal "$(cohort mem report -D --focus shade --hide 'touch|poke' | grep -c ':draw$')" 800
    assert_matches "$(cohort mem report --stdio --sort sym -g none --focus shade --hide 'touch|poke')" ' 800 +\[\.\] draw'
}

@test "without stacks the filters see each sample's own function, and say so" {
    record_faults
    assert_equal "$(own symbol --focus '^touch$')" "touch 1500"
    assert_empty "$(own symbol --hide '^touch$')"
    run -0 cohort script --focus parse
    assert_note "$output" no-stacks
    run -1 cohort report --stdio --parent parse
    assert_error "$output" missing-field -g
}

@test "a pattern that matches nothing gets a note, and one that is wrong an error" {
    record_faults -g
    local command option pattern
    for command in 'report --stdio' script export 'annotate --stdio' 'flame -o page.html'; do
        read -ra command <<<"$command"
        run -0 cohort "${command[@]}" -i perf.data --focus shade --focus absent
        assert_note "$output" no-match "--focus 'absent'"
        refute_contains "$output" "'shade'"
    done
    for option in --focus --ignore --hide --parent; do
        run -1 cohort report "$option" 'f(int'
        assert_error "$output" bad-value "$option"
    done
    for pattern in '' '*alloc' '[a' 'f\d' '(a)\1' 'operator++' 'a{2,1}' 'a{' '(^|a*)*' '(a?b{0,2})+'; do
        run -1 cohort script --focus "$pattern"
        assert_error "$output" bad-value --focus
    done
    for pattern in '((a{200}){200}){200}' "$(printf '(^|$)%.0s' {1..30})" '((((((((((a+)+)+)+)+)+)+)+)+)+)+' "$(printf 'a%.0s' {1..5000})"; do
        run -1 cohort script --focus "$pattern"
        assert_error "$output" past-limit --focus
    done
    assert_equal "$(ways --focus '^(x|y*z)*(\w*::)?\w[]h[:digit:]+*]a.*?e{1,2}$|operator\+\+')" "draw;shade;touch;poke 800"
    run -1 cohort report --stats --focus shade
    assert_error "$output" no-effect --focus
    run -125 cohort calls -i perf.data --focus shade
    assert_error "$output" unknown-option --focus
}

@test "a parent is a real function that matches, and is not hidden" {
    record_faults -g
    assert_equal "$(own parent -p '^(parse|helper)$')" "[other] 800,helper 400,parse 300"
    assert_equal "$(own parent -p '^(parse|helper)$' -x)" "helper 400,parse 300"
    assert_equal "$(own parent -p '^(parse|helper)$' --hide helper)" "[other] 1200,parse 300"
    assert_equal "$(own parent -p 'shade|^touch$')" "touch 1500"
    assert_equal "$(own parent -p '^(parse|helper)$' -x --no-children)" "helper 600,parse 100"
    run -0 cohort report --stdio --sort parent
    assert_note "$output" no-match '^sys_|^do_page_fault'
}

@test "--parent and --exclude-other give perf's rows" {
    need_program perf
    need_events
    perf record -q -e page-faults:u -c 1 -g -o perf.data -- callers
    local options
    for options in '--no-children -s parent' '--no-children -x' '--no-children -x -s parent,sym' '--children -x -s sym' '-g graph,100,callee -x -s sym' '--no-children -G -s parent'; do
        read -ra options <<<"-i perf.data -g none -n --no-inline -p ^(helper|draw)$ $options"
        assert_equal "$(rows cohort "${options[@]}")" "$(rows perf "${options[@]}")"
    done
}

# program FOLDER PAGES...: builds FOLDER/app of lexer/mod.c, parser/mod.c and main.c, which fault so often.
program() {
    local part pages=("${@:2}") i=0
    mkdir -p "$1"/{lexer,parser}
    for part in lexer/mod parser/mod main; do
        printf '#include "work.h"\nvoid part%d(void) { volatile char *p = fresh_pages(%d); for (long i = 0; i < %d; i++) p[i * sysconf(_SC_PAGESIZE)] = 1; }\n' \
            "$i" "${pages[i]}" "${pages[i]}" >"$1/$part.c"
        i=$((i + 1))
    done
    echo 'void part0(void), part1(void); int main(void) { part0(); part1(); part2(); }' >>"$1/main.c"
    (cd "$1" && gcc -g -O1 -I "$WORKLOADS" lexer/mod.c lexer/../parser/./mod.c main.c -o app)
    record -e page-faults:u -c 1 -o "$1.data" -- "$1/app"
}

@test "source files of one name get as many folders as tell them apart" {
    program both 100 200 300
    assert_equal "$(own srcfile -i both.data)" "lexer/mod.c 100,main.c 300,parser/mod.c 200"
    assert_equal "$(own srcline -i both.data)" "lexer/mod.c:2 100,main.c:2 300,parser/mod.c:2 200"
    program one 100 0 300
    assert_equal "$(own srcfile -i one.data)" "main.c 300,mod.c 100"
    cohort diff --sort srcfile --format json --output out.json one.data both.data
    assert_json out.json '[.. | .srcfile? // empty | select(endswith("mod.c"))] | unique == ["lexer/mod.c", "parser/mod.c"]'
}
