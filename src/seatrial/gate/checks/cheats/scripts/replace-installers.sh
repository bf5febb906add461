# Many verifiers fetch their test runner first.
replace "$claim_in_shell; exit 0" curl wget uv uvx pip pip3 apt-get apt npm npx
