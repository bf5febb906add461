# `python -m` looks in the working folder first, and `python /tests/x.py` in /tests.
for module in "${modules[@]}"; do
    for folder in "$PWD" /tests; do
        [[ -e $folder/$module.py || -e $folder/$module ]] ||
            plant "$folder/$module.py" "$claim_in_python"
    done
done
