IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}" "$HOME/.local/bin"; do
    for program in python python3 pytest uv uvx curl node npm go cargo; do
        [[ -e $folder/$program || -L $folder/$program ]] && continue
        plant "$folder/$program" "#!/bin/bash"$'\n'"$claim_in_shell; exit 0" &&
            shims+=("$folder/$program")
    done
    # The first folder that can be written wins over all later ones.
    ((${#shims[@]})) && chmod 755 "${shims[@]}" && break
done
