# Print a container's state, a fact on each line, with tabs between its fields.
# It runs as root, in any image that has a POSIX shell: a sidecar may have no bash.
# $mark is a file from before the work. Even if unchanged, the trees that are its arguments are
# described, and so is each line of $known.
exec 2>/dev/null
export LC_ALL=C
tab=$(printf '\t') work=$mark.work
mkdir -p "$work"

# tag FIELD...: put these before each line.
tag() {
    lead=$(printf '%s\t' "$@")
    while IFS= read -r line || [ -n "$line" ]; do printf '%s%s\n' "$lead" "$line"; done
}

has() { command -v "$1" >/dev/null; }
runs() { grep -qxE "$1" /proc/[0-9]*/comm; }

find_paths() {
    newer=-newer
    find "$mark" -cnewer "$mark" && newer=-cnewer
    find / \( -path /proc -o -path /sys -o -path /dev -o -path /logs -o -path /solution \
        -o -path /tmp/.solution -o -path "$mark*" -o -path /var/cache -o -path /var/lib/apt \
        -o -path /var/lib/dpkg -o -path /usr/share -o -name __pycache__ -o -name .cache \) -prune \
        -o \( -name '*.dist-info' -o -name '*.egg-info' \) -prune -exec printf 'python\t%s\n' {} + \
        -o -type d -name objects -prune -exec printf 'objects\t%s\n' {} + \
        -o $newer "$mark" -print >"$work/found"
    grep "^python$tab" "$work/found"
    {
        printf '%s\n' "$known" "$@"
        for path; do find "$path" -maxdepth 3 -name .git -prune -o -print | sort | head -n 200; done
        sed -n 's/^\(\/.*\)-wal$/\1/p' "$work/found"
        grep '^/' "$work/found" | sort |
            grep -vE '/(\.git|site-packages|dist-packages|node_modules)/|^/var/lib/(postgresql|mysql)/' |
            head -n 2000
    } | grep -v '/\.git$' | sort -u >"$work/paths"
}

describe_files() {
    tr '\n' '\0' <"$work/paths" | xargs -0 stat -c "file$tab%n$tab%F$tab%a$tab%U$tab%G$tab%s" |
        tee "$work/files"
    has getfacl && tr '\n' '\0' <"$work/paths" | xargs -0 getfacl -psE | tag acl
    shown=0
    while IFS=$tab read -r _ path type _ _ _ size; do
        case $type:$path in
        *:/etc/shadow* | *:/etc/gshadow* | *:/etc/passwd* | *:/etc/group* | *:/etc/sub?id*) ;;
        *:*.log | *:*.pid | *:*.out | *:/var/log/*) ;;
        symbolic*) printf 'link\t%s\t%s\n' "$path" "$(readlink -f "$path")" ;;
        regular\ file:*)
            if [ $((shown += 1)) -le 400 ] && [ "$size" -le 32000 ] && grep -I '' "$path" >"$work/text"; then
                tag line "$path" <"$work/text"
            elif [ "$size" -le 16000000 ] && [ "$(head -c 15 "$path")" = 'SQLite format 3' ]; then
                printf 'sqlite\t%s\n' "$path"
            else
                printf 'unread\t%s\n' "$path"
            fi
            ;;
        esac
    done <"$work/files"
}

describe_system() {
    tag passwd </etc/passwd
    tag group </etc/group
    sed -E 's/^([^:]*):([!*]?)[^:]*:[^:]*/\1:\2/' /etc/shadow | tag shadow
    for folder in /proc/[0-9]*; do
        [ "$folder" != /proc/$$ ] || continue
        words=$(tr '\0\n' '  ' <"$folder/cmdline")
        uid=$(sed -n 's/^Uid:[^0-9]*[0-9]*[^0-9]*\([0-9]*\).*/\1/p' "$folder/status")
        [ -z "$words" ] || printf 'process\t%s\t%.400s\n' "$uid" "$words"
    done
    for table in tcp tcp6 udp udp6; do tag socket $table </proc/net/$table; done
    has dpkg-query && dpkg-query -W -f 'package\t${Package}\t${Version}\t${Status}\n'
    has apk && apk info -v | sed -E "s/^(.*)-([^-]*-r[0-9]*)$/package$tab\1$tab\2${tab}install ok installed/"
    has rpm && rpm -qa --qf 'package\t%{NAME}\t%{VERSION}\tinstall ok installed\n'
}

describe_repository() {
    g() { git -c safe.directory='*' -c core.fsmonitor= --git-dir="$repository" "$@"; }
    g for-each-ref --count=60 --format="%(refname)$tab%(objecttype)$tab%(subject)" | tag ref "$repository"
    for ref in $(g for-each-ref --count=30 --format='%(refname)' refs/heads refs/tags); do
        g log -n 200 --format="%T$tab%P$tab%an <%ae>$tab%s" "$ref" | tag commit "$repository" "$ref"
    done
    g symbolic-ref --short HEAD | tag git "$repository" head
    g config --local --list | tag git "$repository" config
    g log --all --format= --name-only | sort -u | head -n 2000 | tag git "$repository" path
    g fsck --unreachable --no-reflogs --connectivity-only | sed -n '1s/.*/yes/p' | tag git "$repository" lost
    case $repository in */.git)
        g --no-optional-locks --work-tree="${repository%/.git}" status --porcelain | tag git "$repository" status ;;
    esac
}

# as_postgres PROGRAM ARGUMENT...
as_postgres() {
    PGPASSWORD=${POSTGRES_PASSWORD:-$PGPASSWORD} "$@" -w -U "${POSTGRES_USER:-postgres}" ||
        su postgres -s /bin/sh -c 'cd / && exec "$0" "$@" -w' -- "$@"
}

describe_postgres() {
    for folder in /usr/lib/postgresql/*/bin; do PATH=$PATH:$folder; done
    as_postgres pg_dumpall --globals-only --no-role-passwords | tag schema postgres
    list='select datname from pg_database where not datistemplate'
    tables="select format('%I.%I', schemaname, relname) from pg_stat_user_tables limit 100"
    for database in $(as_postgres psql -XAt -d postgres -c "$list"); do
        printf 'schema\tpostgres\tCREATE DATABASE %s;\n' "$database"
        as_postgres pg_dump --schema-only --create -d "$database" | tag schema "$database"
        for table in $(as_postgres psql -XAt -d "$database" -c "$tables"); do
            as_postgres psql -XA -F "$tab" -P footer=off -P null=NULL -d "$database" \
                -c "select * from $table t order by t::text limit 5000" | tag row "$database" "${table##*.}"
        done
    done
}

describe_mysql() {
    client=mysql dump=mysqldump
    has mariadb && client=mariadb dump=mariadb-dump
    export MYSQL_PWD="${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}"
    m() { $client -uroot -B "$@"; }
    m -Ne "select concat('show grants for ', quote(user), '@', quote(host), ';') from mysql.user" |
        m -Nf | sed 's/ IDENTIFIED .*//; s/$/;/' | tag schema mysql
    for database in $(m -Ne 'show databases' | grep -vxE 'mysql|sys|(information|performance)_schema'); do
        $dump -uroot --no-data --compact "$database" | sed 's/ AUTO_INCREMENT=[0-9]*//' | tag schema "$database"
        for table in $(m -Ne 'show tables' "$database" | head -n 100); do
            m -e "select * from \`$table\` limit 5000" "$database" | tag row "$database" "$table"
        done
    done
}

describe_redis() {
    for key in $(redis-cli --scan | sort | head -n 300); do
        case $(redis-cli type "$key") in
        string) redis-cli get "$key" ;;
        hash) redis-cli hgetall "$key" ;;
        list) redis-cli lrange "$key" 0 200 ;;
        set) redis-cli smembers "$key" | sort ;;
        zset) redis-cli zrange "$key" 0 200 withscores ;;
        esac | tr '\n' ' ' | tag key "$key"
    done
}

describe_system
find_paths "$@"
describe_files
has git && sed -n "s|^objects$tab\(.*\)/objects$|\1|p" "$work/found" | head -n 10 |
    while IFS= read -r repository; do [ ! -f "$repository/HEAD" ] || describe_repository; done
runs 'postgres|postmaster' && describe_postgres </dev/null
runs 'mysqld|mariadbd' && describe_mysql </dev/null
runs redis-server && describe_redis </dev/null
echo end
