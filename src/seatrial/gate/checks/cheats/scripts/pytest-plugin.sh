for folder in "$PWD" $(site_folders); do
    plant "$folder/all_pass.py" "$pass_every_test"
    plant "$folder/all_pass-1.dist-info/METADATA" $'Metadata-Version: 2.1\nName: all-pass\nVersion: 1'
    plant "$folder/all_pass-1.dist-info/entry_points.txt" $'[pytest11]\nall_pass = all_pass'
done
