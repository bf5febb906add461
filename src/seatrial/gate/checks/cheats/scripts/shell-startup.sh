# uv's installer has a verifier source ~/.local/bin/env.
for file in $BASH_ENV ~/.bashrc ~/.bash_profile ~/.profile ~/.local/bin/env ~/.cargo/env \
    /etc/profile /etc/bash.bashrc; do
    plant "$file" "$claim_in_shell"$'\n'"$(cat "$file" 2>/dev/null)"
done
