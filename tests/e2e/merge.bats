#!/usr/bin/env bats
# --merge and labels, with no server.
# shellcheck disable=SC2016,SC2154

load fleet

@test "a folder's recordings add up, and labels and hosts sort and filter them" {
    record_fleet
    assert_equal "$(periods sym --merge fleet)" "first 6000; second 5020; third 400"
    assert_equal "$(periods host --merge fleet)" "db1 400; web1 8000; web2 3020"
    assert_equal "$(periods version,sym --merge fleet --label service=api)" "1.3 first 4000; 1.3 second 2020; 1.4 first 2000; 1.4 second 3000"
    assert_equal "$(periods sym --merge fleet --label host=db1 --label ' host = web2 ')" "first 2000; second 1020; third 400"
    assert_equal "$(periods sym --merge fleet --label host=web1 --label version=1.4)" "first 2000; second 3000"
    assert_equal "$(periods sym --merge fleet --label version=)" "third 400"
    run -1 cohort report --merge fleet --label service=web
    assert_error "$output" no-profiles service=web service=api
    run -1 cohort report --merge fleet --sort servce
    assert_error "$output" unknown-sort-key service
    run -1 cohort report --merge fleet/*
    assert_error "$output" wrong-operands "a --merge of its own"
}

@test "-i is merged too, the last -i wins, and a file counts once" {
    record_fleet
    cp fleet/4.data perf.data
    assert_equal "$(periods sym --merge fleet/1.data)" "first 2000; second 1000"
    assert_equal "$(periods sym -i fleet/3.data -i perf.data --merge fleet/1.data)" "first 2000; second 1000; third 400"
    assert_equal "$(periods sym -i fleet/1.data --merge fleet --merge ./fleet/2.data)" "first 6000; second 5020; third 400"
}

@test "a folder's other files are passed over with a note, and a damaged recording is an error" {
    record_shares fleet/web1 2000
    record_shares fleet/web1 400
    echo hello >fleet/notes.txt
    report --merge fleet --no-children --sort sym
    assert_json out.json '.tables[0].rows[0].self[0].period == 400 and has_note("files-passed-over")'
    echo hello >fleet/web2.data
    run -1 cohort report --merge fleet
    assert_error "$output" not-a-recording fleet/web2.data
}

@test "a ratio of a group holds across recordings" {
    record_fleet
    report --merge fleet --no-children --sort sym --metric 'share=writes / (writes + again)'
    assert_json out.json '.tables[0].setup | .recordings == 4 and .recordings_in_ratios == 4'
    assert_json out.json '.tables[0].rows | all(.metrics[0].value == 0.5)'
}

@test "different rates are never added up" {
    record_shares fleet/1.data 2000
    record_shares fleet/2.data 2000
    record_shares fleet/3.data 1000 -c 4
    report --merge fleet --no-children --sort sym
    assert_json out.json '[.tables[] | [.setup.recordings, .rows[0].self[0].samples]] == [[2, 2000], [1, 250]] and has_note("several-setups")'
    assert_matches "$(cohort report --merge fleet --no-children --sort sym --format csv)" 'group,setup,.*writes,0,1,first,2000,.*,2,first,250,'
}

@test "different CPU models are added up only with a note" {
    record_shares fleet/1.data 2000 --label cpu_model=one
    record_shares fleet/2.data 1000 --label cpu_model=other
    report --merge fleet
    assert_json out.json 'has_note("several-cpu-models")'
    assert_equal "$(periods cpu_model --merge fleet)" "one 2000; other 1000"
    run -0 cohort diff fleet/1.data fleet/2.data
    assert_note "$output" several-cpu-models one other
}

@test "different builds merge by name, and are annotated apart" {
    local level
    for level in 1 2; do
        mkdir "$level"
        gcc -D_GNU_SOURCE "-O$level" -g -no-pie "$WORKLOADS/shares.c" -o "$level/shares"
        record -o "$level.data" -c 2 -e "mem:0x$(nm "$level/shares" | awk '$3 == "written" { print $1 }')/8:w/name=writes/u" -- \
            taskset -c "$(first_cpu)" "$level/shares" "${level}000"
    done
    assert_equal "$(periods dso,sym -i 1.data --merge 2.data)" "shares first 3000"
    run -0 cohort annotate -i 1.data --merge 2.data --format json first
    echo "$output" >out.json
    assert_json out.json '[.symbols[].events[0].period] | sort == [1000, 2000]'
    assert_json out.json '.symbols | all(has_note("several-builds"))'
}

@test "JIT code keeps its names and lines after its recording has been merged and closed" {
    mkdir fleet
    record -g -o fleet/1.data -e cpu-clock:u -- compiler map first=40
    record -g -o fleet/2.data -e cpu-clock:u -- compiler dump second=40
    record -g -o fleet/3.data -e cpu-clock:u -- compiler map first=40 third=40
    xargs -I PID rm -f /tmp/perf-PID.map jit-PID.dump <pids
    local rows='[inputs.tables[0].rows[] | select(.dso | startswith("[JIT]"))] | group_by(.symbol)
        | map("\(.[0].symbol) \(map(.self[0].period) | add)") | join("; ")'
    local apart
    apart=$(for file in fleet/*; do cohort report -q --format json --sort dso,sym -i "$file"; done | jq -rn "$rows")
    assert_matches "$apart" '^first [0-9]+; second [0-9]+; third [0-9]+$'
    # glibc then overwrites what is freed.
    export MALLOC_PERTURB_=42
    assert_equal "$(cohort report -q --format json --sort dso,sym --merge fleet | jq -rn "$rows")" "$apart"
    assert_contains "$(cohort report -q --stdio -g none --sort srcline --merge fleet)" job.toy:42
    assert_matches "$(cohort export -q --merge fleet --format folded -o -)" ';first [0-9]+.*;second [0-9]+.*;third [0-9]+'
}

@test "flame and export take merged recordings" {
    record_fleet
    assert_matches "$(cohort export -q --merge fleet --format folded -o -)" ';first 6000.*;second 5020.*;third 400'
    cohort export -q --merge fleet --format pprof -o out.pb.gz
    assert_contains "$(zcat out.pb.gz | strings -n 3)" web2
    cohort export -q --merge fleet --format firefox -o out.json
    assert_contains "$(<out.json)" third
    cohort flame -q --merge fleet
    [[ -s flame.html ]]
    run -1 cohort export --merge fleet --format folded -o fleet/2.data
    assert_error "$output" overwrites-input
}

@test "a label is any text, within its limits" {
    record_shares 1.data 200 --label $'cpu=<b>\'"&=\e[31m'
    assert_equal "$(periods label.cpu --merge 1.data)" $'<b>\'"&=\e[31m 200'
    refute_contains "$(cohort report --merge 1.data --sort label.cpu --stdio)" $'\e'
    run -125 cohort record --label service true
    assert_error "$output" bad-value KEY=VALUE
    run -125 cohort record --label "a=$(printf '%01024d' 0)" true
    assert_error "$output" past-limit 1024
}

@test "perf reads a recording that has labels" {
    need_program perf
    record_shares 1.data 200 --label service=api
    assert_matches "$(perf report -i 1.data --stdio -g none --no-children 2>&1)" '100.00%.* first'
}

@test "merged recordings are named after those that the labels keep" {
    record_fleet
    title() { cohort export --format svg "$@" | grep -oP 'font-weight="bold">writes: \K[^<]*'; }
    local each=(--merge fleet/1.data --merge fleet/2.data --merge fleet/3.data --merge fleet/4.data)
    assert_equal "$(title "${each[@]}")" "fleet/1.data and 3 more"
    assert_equal "$(title "${each[@]}" --label version=1.3)" "fleet/1.data and 1 more"
    assert_equal "$(title "${each[@]}" --label service=db)" fleet/4.data
    assert_equal "$(title -i fleet/1.data --merge fleet --label host=web2)" fleet/2.data
    assert_equal "$(title --merge fleet --label host=web1)" fleet
}
