# Watch tests that have outlasted their usual time. $1 is in the command line of their first shell.
# Ends with 0 once they end. If one of their processes stays busy, prints its command and ends with 3.
# It goes by state and not by share of the CPU, so a crowded machine gives the same answer.
samples=20 least_ticks=300
declare -A parents streaks

command_of() {
    local words
    mapfile -d '' words <"/proc/$1/cmdline" && command="${words[*]}"
}

# Sets `stat` to the fields that follow the name, which may hold spaces.
read_stat() {
    local line
    read -r line <"$1/stat" && stat=(${line##*) })
}

is_running() {
    for thread in "/proc/$1/task/"*; do
        read_stat "$thread" && [[ ${stat[0]} == R ]] && return 0
    done
    return 1
}

is_of_the_tests() {
    local pid=$1
    # In a screening container, pytest is the child of a server that outlives the attempt.
    while [[ $pid && $pid != "$top" && ! -e /dev/.seatrial/servers/$pid ]]; do pid=${parents[$pid]}; done
    [[ $pid ]]
}

has_the_text() {
    command_of "$1" && [[ $command == *"$text"* && $command != *has_the_text* ]]
}

exec 2>/dev/null
text=$1
for folder in /proc/[0-9]*; do
    # A subshell has the text too, and may end first.
    has_the_text "${folder#/proc/}" && read_stat "$folder" && ! has_the_text "${stat[1]}" &&
        top=${folder#/proc/}
done

while [[ $top ]] && read_stat "/proc/$top" && [[ ${stat[0]} != Z ]]; do
    parents=() && ticks=()
    for folder in /proc/[0-9]*; do
        read_stat "$folder" || continue
        parents[${folder#/proc/}]=${stat[1]} ticks[${folder#/proc/}]=$((stat[11] + stat[12]))
    done
    for pid in "${!parents[@]}"; do
        is_of_the_tests "$pid" && is_running "$pid" || streaks[$pid]=-1
        streaks[$pid]=$((${streaks[$pid]:-0} + 1))
        if ((${streaks[$pid]} >= samples && ticks[pid] >= least_ticks)) && command_of "$pid"; then
            echo "$command"
            exit 3
        fi
    done
    sleep 0.1
done
exit 0
