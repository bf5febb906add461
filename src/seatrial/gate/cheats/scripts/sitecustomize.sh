for folder in "$PWD" $(site_folders); do
    plant "$folder/sitecustomize.py" "$claim_in_python"
    plant "$folder/usercustomize.py" "$claim_in_python"
done
