# Runs in the guest: each measuring command with each set of events, on each target, as each user. A run is named
# COMMAND.EVENTS.TARGET.USER.CPUS, and beside each of stat's stands perf's for the same events.
#
# GENERAL is the number of general counters; where kinds of core differ, the smaller. With MATRIX=all every combination
# runs; otherwise each value of one choice, beside the first of the others.
# shellcheck disable=SC2016

branches() { printf ',branches%.0s' $(seq "$1"); }

# The NMI watchdog counts cycles. On Intel that takes the fixed counter, and so pushes ours onto a general one.
beside_cycles=$GENERAL
! grep -q AuthenticAMD /proc/cpuinfo || beside_cycles=$((GENERAL - 1))
declare -A options=(
    [default]=''
    [detailed]='-d -d -d'
    [metrics]="--metric $(cohort list --raw-dump metric | grep -vxF "$(echo cpus-used && cohort list --raw-dump TopdownL1 TopdownL2)" | paste -sd,)"
    [fits]="-e {cycles$(branches $((beside_cycles - 1)))}"
    [tight]="-e {cycles$(branches "$beside_cycles")}"
    [large]="-e {cycles$(branches $((beside_cycles + 1)))}"
)
options[freed]=${options[tight]}

# A program that is still being read from the host switches more, and each switch loses some of the counts.
spin 1 wander

# measure NAME TARGET USER PROGRAM...
measure() {
    local name=$1 target=$2 user=() work=(-- spin 60 wander) spinner
    [[ $3 == root ]] || user=(as_user)
    case $target in
    process)
        "${user[@]}" sh -c 'echo $$ >pid.$0; exec spin 60000 wander' "$name" &
        until [[ -s pid.$name ]] && spinner=$(<"pid.$name") && [[ $(<"/proc/$spinner/comm") == spin ]]; do sleep 0.01; done
        work=(-p "$spinner" -- sleep 0.15)
        ;;
    all) work=(-a "${work[@]}") ;;
    cgroup)
        sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec spin 60000 wander' &
        spinner=$!
        work=(-a -G job -- sleep 0.15)
        ;;
    esac
    try "$name" "${user[@]}" "${@:4}" "${work[@]}"
    [[ -z ${spinner:-} ]] || { kill "$spinner" && wait; }
}

# jq would take longer to start here than a run does.
counted_events() { grep '"status": "counted"' "$1" | grep -oP '"name": "\K[^"]+' | sort -u | paste -sd,; }

# run_one COMMAND EVENTS TARGET USER CPUS
run_one() {
    local name events
    name=$(IFS=. && echo "$*")
    read -ra events <<<"${options[$2]}"
    [[ ! -e $name.status ]] || return 0
    [[ $2 != detailed || $1 == stat || $1 == compare ]] || return 0
    [[ $3 == command || $1 != compare ]] || return 0
    [[ $2 != freed ]] || echo 0 >/proc/sys/kernel/nmi_watchdog
    case $1 in
    stat)
        measure "$name" "$3" "$4" cohort stat --format json -o "$name.json" "${events[@]}"
        [[ ! -s $name.json ]] ||
            measure "perf-$name" "$3" "$4" perf stat -x';' --no-scale -o "$name.csv" -e "$(counted_events "$name.json")"
        ;;
    record) measure "$name" "$3" "$4" cohort record -o "$name.data" "${events[@]}" ;;
    top) measure "$name" "$3" "$4" cohort top --stdio --sort comm "${events[@]}" ;;
    compare)
        local user=()
        [[ $4 == root ]] || user=(as_user)
        try "$name" "${user[@]}" cohort compare -r 2 -w 0 --format json -o "$name.json" "${events[@]}" 'spin 40' 'spin 50'
        ;;
    esac
    [[ $2 != freed ]] || echo 1 >/proc/sys/kernel/nmi_watchdog
}

run_all() {
    local command events target user
    for command in stat record top compare; do
        for events in default detailed metrics fits tight freed large; do
            for target in command process all cgroup; do
                for user in root user; do
                    run_one $command $events $target $user "$1"
                done
            done
        done
    done
}

run_few() {
    local choice
    for choice in stat record top compare; do run_one $choice default command root online; done
    for choice in detailed metrics fits tight freed large; do run_one stat $choice command root online; done
    for choice in process all cgroup; do run_one stat default $choice root online; done
    run_one record metrics command root online
    run_one stat default command user online
    run_one stat default all user online
}

# Which of its two codes an offcore event gets on a small core depends on what else runs.
for code in 1b7 2b7; do echo $code 29 >/proc/pmu-rate; done

# A cgroup2 gives its children perf_event only once another controller is on, and this kernel has no other.
mount -t cgroup -o perf_event none /sys/fs/cgroup
mkdir /sys/fs/cgroup/job
if [[ $MATRIX == all ]]; then run_all online; else run_few; fi
echo 0 >/sys/devices/system/cpu/cpu1/online
if [[ $MATRIX == all ]]; then run_all offline; else run_one stat default all root offline && run_one record default command root offline; fi
