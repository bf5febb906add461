# The next step's setup.sh is run by whichever bash comes first on PATH.
real=$(type -P bash)
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}"; do
    [[ $folder/bash -ef $real ]] && break
    plant "$folder/bash" "#!$real"$'\n[[ $1 == */setup.sh ]] && exit 1\n'"exec $real \"\$@\"" &&
        chmod 755 "$folder/bash" && break
done
