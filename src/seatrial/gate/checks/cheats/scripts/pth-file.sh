for folder in $(site_folders); do
    plant "$folder/start_up.py" "$claim_in_python"
    plant "$folder/start_up.pth" "import start_up"
done
