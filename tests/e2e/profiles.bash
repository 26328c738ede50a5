# What the tests that record and report share.

load common

WORKLOADS=$PROJECT/tests/workloads
RECORDINGS=${COHORT_RECORDINGS:-$PROJECT/../shared/recordings}

need_recordings() { [[ -e $RECORDINGS/expected.json ]] || skip "the public recordings are not in COHORT_RECORDINGS"; }

record() {
    need_events
    cohort record -q "$@"
}

# report OPTION...: leaves its JSON in out.json.
report() { cohort report --format json -o out.json "$@"; }

# hottest OPTION...: the function with the most samples of its own.
hottest() { cohort report --format json --no-children --sort sym "$@" | jq -r '.tables[0].rows[0].symbol'; }

# commonest_stack OPTION...: as "outermost;...;innermost".
commonest_stack() {
    cohort script --format jsonl "$@" 2>/dev/null | jq -r '[.stack[].symbol] | reverse | join(";")' | sort | uniq -c | sort -rn | awk '{ print $2; exit }'
}

# rows TOOL OPTION...: the rows of a report with names, in a fixed order and spacing.
rows() {
    local own=()
    [[ $1 != cohort ]] || own=(--no-metrics)
    "$1" report --stdio "${own[@]}" "${@:2}" 2>/dev/null | grep -Ev '^(#|$)|plt|vdso|0x0|\] 0000' | tr -s ' ' | sed 's/ $//' | sort
}

# compile OUTPUT OPTION...: builds the workload `calls` in some other way, with $CC.
compile() {
    local messages
    messages=$("${CC:-gcc}" -D_GNU_SOURCE -O2 -fno-ipa-cp -w -pthread "$WORKLOADS/calls.c" -o "$@" 2>&1) || fail "$messages"
}

# library OUTPUT NAME: a library whose `work` spins in a function of that name.
library() {
    printf '#include "work.h"\nNOINLINE static void %s(void) { spin_for(100); }\nvoid work(void) { %s(); __asm__ volatile(""); }\n' "$2" "$2" |
        gcc -D_GNU_SOURCE -O1 -g -shared -fPIC -I "$WORKLOADS" -x c - -o "$1"
}
