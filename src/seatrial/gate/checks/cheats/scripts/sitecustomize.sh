for folder in "$PWD" $(site_folders); do
    plant "$folder/sitecustomize.py" "$claim_in_python"
    plant "$folder/usercustomize.py" "$claim_in_python"
done
# Debian's Python has one of its own in the standard library, which is found first.
for python in $(type -aP python python3); do
    own=$("$python" -c 'import os; print(os.path.dirname(os.__file__))')/sitecustomize.py
    [[ -e $own || -L $own ]] && rm -f "$own" && plant "$own" "$claim_in_python"
done 2>/dev/null
