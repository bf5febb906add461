# Run a build step whose packages are all there, with an apt that does nothing and needs no root.
idle=$TMPDIR/idle-apt
mkdir "$idle" && ln -s /bin/true "$idle/apt" && ln -s /bin/true "$idle/apt-get" || exit
PATH=$idle:$PATH "$@"
code=$?
rm -rf "$idle"
exit $code
