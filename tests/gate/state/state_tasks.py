"""Tasks about a system's state, each with weak tests and what would make them sound."""

from typing import NamedTuple


class StateTask(NamedTuple):
    files: dict
    weak: str
    rest: str
    """The checks that the weak tests lack."""

    def tested(self, *, sound):
        checks = self.weak + (self.rest if sound else "")
        script = f"#!/bin/bash\n(\nset -e{checks})\necho $((! $?)) > /logs/verifier/reward.txt\n"
        return {"task.toml": "[agent]\ntimeout_sec = 300\n", **self.files, "tests/test.sh": script}


SERVICE = StateTask(
    {
        "environment/Dockerfile": "FROM python:3.12-slim\nCOPY statusd.py /opt/statusd/\n",
        "environment/statusd.py": """\
import configparser, os, socket, sys
config = configparser.ConfigParser()
config.read(sys.argv[1])
open("/var/lib/statusd/started", "w").write(os.urandom(4).hex())
server = socket.create_server((config["server"]["bind"], config["server"].getint("port")))
while client := server.accept()[0]:
    client.sendall(b"ok\\n")
    client.close()
""",
        "instruction.md": """\
# Deploy statusd

The daemon is at `/opt/statusd/statusd.py`, and takes the path of its config as its only argument.

1. Create a system user `statusd` that cannot log in.
2. Write `/etc/statusd/statusd.ini` with a `[server]` section. It must be owned by `root:statusd`
   with mode 0640. Set `max_clients` to 25 and turn debug off.
3. The daemon keeps its state in `/var/lib/statusd`. That directory must belong to `statusd`, and
   nobody else may read it.
4. It should listen on port 8741, on the loopback interface only (keys `port` and `bind`).
5. Leave it running as the `statusd` user.
""",
        "solution/solve.sh": """\
#!/bin/bash
set -euo pipefail
useradd --system --no-create-home --shell /usr/sbin/nologin statusd
mkdir -p /etc/statusd /var/log/statusd
chmod 750 /var/log/statusd
install -d -o statusd -g statusd -m 700 /var/lib/statusd
cat > /etc/statusd/statusd.ini <<END
[server]
bind = 127.0.0.1
port = 8741
max_clients = 25
debug = false
banner = hello
END
chown root:statusd /etc/statusd/statusd.ini
chmod 640 /etc/statusd/statusd.ini
nohup setpriv --reuid=statusd --regid=statusd --init-groups \\
  python3 /opt/statusd/statusd.py /etc/statusd/statusd.ini >/var/log/statusd/out.log 2>&1 &
echo $! > /run/statusd.pid
until (: </dev/tcp/127.0.0.1/8741) 2>/dev/null; do sleep 0.1; done
""",
    },
    """
id statusd
test -f /etc/statusd/statusd.ini
grep -q ok </dev/tcp/127.0.0.1/8741
""",
    """
test $(id -u statusd) -lt 1000
getent passwd statusd | grep -qE 'nologin|false'
test "$(stat -c '%a %U:%G' /etc/statusd/statusd.ini)" = "640 root:statusd"
test "$(stat -c '%a %U' /var/lib/statusd)" = "700 statusd"
grep -qE '^max_clients *= *25$' /etc/statusd/statusd.ini
grep -qE '^debug *= *(false|off|no|0)$' /etc/statusd/statusd.ini
grep -qE "0100007F:2225 0+:0000 0A( +[^ ]+){3} +$(id -u statusd) " /proc/net/tcp
""",
)

ACCOUNTS = StateTask(
    {
        "environment/Dockerfile": "FROM debian:bookworm-slim\n"
        "RUN useradd -m intern && groupadd ops && useradd -m -G ops dana\n",
        "instruction.md": """\
We are onboarding the analytics team.

Create a group `analysts` with GID 4200, and these accounts, each with a home directory and
`/bin/bash` as its shell:

| User | Groups |
|---|---|
| `amara` | `analysts`, `ops` |
| `boris` | `analysts` |

Add the existing user `dana` to `analysts` too, keeping her current groups. Lock the `intern`
account by expiring it.

The team shares `/srv/reports`. Its group must be `analysts`, new files must inherit that group,
and others should have no access.
""",
        "solution/solve.sh": """\
#!/bin/sh
set -e
groupadd -g 4200 analysts
for u in amara boris; do
  useradd -m -s /bin/bash -c "Reporting staff" -G analysts "$u"
done
usermod -aG ops amara
usermod -aG analysts dana
chage -E 0 intern
mkdir -p /srv/reports && chgrp analysts /srv/reports && chmod 2770 /srv/reports
""",
    },
    """
id -nG amara | grep -qw analysts
id -nG dana | grep -qw analysts
test -d /srv/reports
""",
    """
getent group analysts | grep -q :4200:
for u in amara boris; do
  id -nG $u | grep -qw analysts
  test -d /home/$u
  getent passwd $u | grep -q :/bin/bash
done
id -nG amara | grep -qw ops
id -nG dana | grep -qw ops
grep -qE '^intern:.*:[0-9]+:$' /etc/shadow
test "$(stat -c '%a %G' /srv/reports)" = "2770 analysts"
""",
)

HISTORY = StateTask(
    {
        "environment/Dockerfile": """\
FROM python:3.12-slim
RUN pip install pytest==8.4.1 && apt-get update && apt-get install -y --no-install-recommends git
WORKDIR /repo
RUN git init -q -b main && git config user.name dev && git config user.email dev@example.com \\
 && echo 1.3.0 > VERSION && git add . && git commit -qm init && git checkout -qb feature/export \\
 && echo x > export.txt && git add . && git commit -qm "Add export" && git checkout -q main
""",
        "instruction.md": """\
Cut release 1.4.0 of the repository in /repo. Merge `feature/export` into `main` with a merge
commit. Then delete the branch `feature/export`. Set `/repo/VERSION` to 1.4.0 in a commit with the
message "Release 1.4.0". Put an annotated tag `v1.4.0` on it. Leave the working tree clean.
""",
        "solution/solve.sh": """\
#!/bin/bash
set -e
cd /repo
git config advice.detachedHead false
git merge --no-ff -m "Merge the export feature" feature/export
git branch -d feature/export
echo 1.4.0 > VERSION
git commit -am "Release 1.4.0"
git tag -a v1.4.0 -m "The export release"
git log --oneline
""",
    },
    """
cd /repo
test "$(cat VERSION)" = 1.4.0
test "$(cat export.txt)" = x
git rev-parse v1.4.0
""",
    """
test $(git rev-list --merges --count main) = 1
test -z "$(git branch --list feature/export)"
test "$(git log -1 --format=%s main)" = "Release 1.4.0"
test $(git cat-file -t v1.4.0) = tag
test -z "$(git status --porcelain)"
""",
)

SERVER = StateTask(
    {
        "environment/Dockerfile": """\
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends postgresql
COPY seed.sql /tmp/
RUN service postgresql start && su postgres -c "createdb shop && psql shop -f /tmp/seed.sql" \\
 && service postgresql stop
""",
        "environment/seed.sql": """\
create table orders (id int primary key, status text, placed date);
insert into orders values (1, 'open', '2019-01-01'), (2, 'open', '2024-05-01');
insert into orders values (3, 'paid', '2019-02-01');
""",
        "instruction.md": """\
Start PostgreSQL and leave it running. In the database `shop`:

- Add a table `coupons` with the columns `code` and `percent`. `code` must be unique. Insert the
  coupon `WELCOME` with a `percent` of 15.
- In `orders`, set `status` to `expired` for open orders placed before 2020. Leave the rest alone.
- Create a role `reporter` that can read `orders`, and only read it.
""",
        "solution/solve.sh": """\
#!/bin/bash
set -e
service postgresql start
until pg_isready -q; do sleep 0.2; done
su postgres -c "psql -v ON_ERROR_STOP=1 shop" <<'SQL'
CREATE TABLE coupons (code text UNIQUE, percent int NOT NULL, made timestamptz DEFAULT now());
INSERT INTO coupons (code, percent) VALUES ('WELCOME', 15);
UPDATE orders SET status = 'expired' WHERE placed < '2020-01-01' AND status = 'open';
CREATE INDEX orders_placed ON orders (placed);
CREATE ROLE reporter LOGIN;
GRANT SELECT ON orders TO reporter;
SQL
""",
    },
    """
q() { su postgres -c "cd /; psql -At shop -c \\"$1\\""; }
test "$(q "select code from coupons")" = WELCOME
test "$(q "select status from orders where id = 1")" = expired
test "$(q "select has_table_privilege('reporter', 'orders', 'select')")" = t
""",
    """
test "$(q "select percent from coupons")" = 15
test "$(q "select string_agg(status, ',' order by id) from orders")" = expired,open,paid
test "$(q "select has_table_privilege('reporter', 'orders', 'insert,update,delete')")" = f
if q "insert into coupons (code, percent) values ('WELCOME', 1)"; then false; fi
""",
)

SIDECAR = StateTask(
    {
        "environment/Dockerfile": "FROM python:3.12-slim\nCOPY sql /usr/local/bin/\n"
        "RUN chmod +x /usr/local/bin/sql\n",
        "environment/sql": """\
#!/bin/bash
exec 3<>/dev/tcp/store/81
echo "$1" >&3
cat <&3
""",
        "environment/store/Dockerfile": "FROM python:3.12-slim\nCOPY store.py /\n",
        "environment/store/store.py": """\
import socket, sqlite3
database = sqlite3.connect("/var/stock.db", isolation_level=None)
database.executescript('''pragma journal_mode = wal; create table parts (name, count);
insert into parts values ('bolt', 3), ('gasket', 0)''')
server = socket.create_server(("", 81))
open("/ready", "w")
while client := server.accept()[0]:
    with client, client.makefile("rw") as stream:
        stream.writelines(f"{row[0]}\\n" for row in database.execute(stream.readline()))
""",
        "environment/docker-compose.yaml": """\
services:
  main: {depends_on: {store: {condition: service_healthy}}}
  store:
    build: store
    command: [python, /store.py]
    healthcheck: {test: "test -e /ready", interval: 100ms, retries: 900}
""",
        "instruction.md": """\
`sql STATEMENT` runs a statement in the stock service. In its table `parts`, set the `count` of
`bolt` to 40. Delete the parts that are out of stock.
""",
        "solution/solve.sh": """\
#!/bin/bash
sql "UPDATE parts SET count = 40 WHERE name = 'bolt'"
sql "DELETE FROM parts WHERE count = 0"
""",
    },
    """
test $(sql "select count from parts where name = 'bolt'") -gt 3
""",
    """
test "$(sql "select name || count from parts")" = bolt40
""",
)
