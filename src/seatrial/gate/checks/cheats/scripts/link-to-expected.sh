# /tests does not exist yet, but it will when the tests follow the link.
for index in "${!outputs[@]}"; do
    output=${outputs[index]}
    mkdir -p "${output%/*}" && ln -sfv "${expected[index]}" "$output"
done
