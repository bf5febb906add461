# Prints a status, a tab and a name for each test, from a JUnit report (form=junit) or from what
# TAP, `go test -v`, cargo or `unittest -v` printed. If no test is named, the exit status is the one test.

function report(outcome, name) {
    gsub(/[\t\r\n]+/, " ", name)
    if (seen[name]++) name = name " (" seen[name] ")"
    print outcome "\t" name
    reported = 1
}

function attribute(key,    text) {
    if (!match($0, "[ \n]" key "=\"[^\"]*\"")) return ""
    text = substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 4)
    gsub(/&lt;|&#x3C;/, "<", text); gsub(/&gt;|&#x3E;/, ">", text)
    gsub(/&quot;|&#x22;/, "\"", text); gsub(/&apos;|&#x27;/, "'", text); gsub(/&amp;|&#x26;/, "\\&", text)
    return text
}

# pytest's own name for a test, where the report gives its file.
function junit_name(    file, module, group) {
    file = module = attribute("file"); group = attribute("classname")
    sub(/\.py$/, "", module); gsub(/\//, ".", module)
    if (file ~ /\.py$/ && index(group ".", module ".") == 1) {
        group = substr(group, length(module) + 1)
        gsub(/\./, "::", group)
        group = file group
    }
    return (group == "" ? "" : group "::") attribute("name")
}

function depth() { match($0, /^ */); return int(RLENGTH / 4) }

BEGIN { if (form == "junit") RS = "<" }

form == "junit" {
    if (/^testcase[ \n]/) {
        if (open) report(outcome, name)
        open = 1; outcome = "passed"; name = junit_name()
    } else if (/^(failure|error)[ \n>\/]/) outcome = "failed"
    else if (/^skipped[ \n>\/]/) outcome = "skipped"
    next
}

# tape names a group in a comment. Where there are subtests, a comment is only what a test printed.
/^ *# Subtest: / { groups[depth()] = substr($0, index($0, ":") + 2) ": "; nested = 1; heading = "" }
!nested && /^# / && !/^# ((tests|pass|fail) +[0-9]+|ok)$/ { heading = substr($0, 3) ": " }

/^ *(not )?ok( |$)/ && !/^ok +\t/ {
    name = $0
    sub(/^ *(not )?ok *[0-9]* *(- )?/, "", name); sub(/ *# *time=.*/, "", name)
    if (nested) for (level = depth() - 1; level >= 0; level--) name = groups[level] name
    report(/# *(SKIP|TODO|skip|todo)/ ? "skipped" : /^ *not/ ? "failed" : "passed", heading name)
}

/^ *--- (PASS|FAIL): / { report($2 == "PASS:" ? "passed" : "failed", $3) }

/ \.\.\. (ok|FAIL|FAILED|ERROR)$/ {
    name = $0
    sub(/ \.\.\. [A-Za-z]+$/, "", name); sub(/^test /, "", name)
    report($NF == "ok" ? "passed" : "failed", name)
}

END {
    if (open) report(outcome, name)
    if (!reported && form != "junit") report(status == 0 ? "passed" : "failed", "the test command")
}
