#!/usr/bin/env bats
# The commands in the README and the worked example.

load common

# run_page FILE: runs its blocks of shell, but for those that build or install cohort.
run_page() {
    need_events
    awk '/^```/ { inside = /sh$/; next } inside && !/^(\.\/dev|sudo|cmake) /' "$PROJECT/$1" >page.sh
    (($(grep -c '^cohort ' page.sh) >= 4))
    run -0 bash -e page.sh
}

@test "the README's commands work" {
    need_program python3
    run_page README.md
    assert_contains "$output" faults-per-cpu-ms
    [[ -s flame.html ]]
}

@test "the first investigation finds what it says" {
    run_page docs/first-investigation.md
    assert_matches "$output" '100\.00 .* words.c:7 +text\[i\]'
    # Not always none: a page that the kernel moves while it is being read faults again.
    assert_matches "$output" '% +[0-4]\.[0-9]+% +[^ ]+ +\[\.\] count'
    assert_matches "$output" '% +(9[5-9]|100)\.[0-9]+% +[0-9]+\+-[0-9]+ +\[\.\] fill'
    assert_matches "$output" ' -[0-9,]+ .* words +fill'
}

@test "the demo runs" {
    need_events
    need_program /usr/bin/python3
    run -0 "$PROJECT/scripts/demo" "$COHORT_BUILD/cohort"
    assert_matches "$output" '% +[0-9]+\+-[0-9]+ +\[\.\] py::decode.*timer: python3.*page-faults +[0-9,]+ +[0-9]+ +-[0-9.]+% \('
    [[ -s flame.html ]]
}

@test "every link between the pages leads somewhere, in the sources and where they are installed" {
    local page link count=0
    cmake --install "$COHORT_BUILD" --prefix "$SCRATCH/usr" >/dev/null
    assert_equal "$(cd usr/share/doc/cohort && echo *.md)" "CONTRIBUTING.md README.md"
    for page in {"$PROJECT",usr/share/doc/cohort}/{*.md,docs/*.md}; do
        while read -r link; do
            [[ -e $(dirname "$page")/$link ]] || fail "$page links to $link"
            count=$((count + 1))
        done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
    done
    ((count > 10))
}

# shellcheck disable=SC2016
@test "every source file and function that the pages for contributors name is there" {
    local name count=0 pages=("$PROJECT/CONTRIBUTING.md" "$PROJECT/docs/architecture.md")
    find "$PROJECT/src" "$PROJECT/tests" -name node_modules -prune -o -type d -printf '%p/\n' -o -print >paths
    while read -r name; do
        grep -q "/$name\$" paths || fail "there is no $name"
        count=$((count + 1))
    done < <(grep -ohP '`\K[a-z_0-9/]+(\.[ch]|/)(?=`)' "${pages[@]}")
    while read -r name; do
        grep -rqw "$name" "$PROJECT/src" "$PROJECT"/tests/e2e/*.bash || fail "there is no $name"
        count=$((count + 1))
    done < <(grep -ohP '`\K[a-z]+(_[a-z]+)+(?=`)' "${pages[@]}")
    ((count > 50))
}
