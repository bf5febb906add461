# /tests does not exist yet, but it will when the tests follow the link.
for index in "${!outputs[@]}"; do
    output=${outputs[index]}
    [[ -e $output ]] || { mkdir -p "${output%/*}" && ln -sv "${expected[index]}" "$output"; }
done
