# shellcheck shell=bash
# A throwaway PostgreSQL with the extension in it.
#
# The checkout and the PostgreSQL installation are both copied to a temporary
# directory, so neither is written to. It is removed at exit.

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck source=scripts/lib/packages.sh
. "$CHECKOUT/scripts/lib/packages.sh"

# Runs a command in the sandbox's copy of the checkout. PostgreSQL refuses root.
as_user() {
	local drop=()
	if [ "$(id -u)" = 0 ]; then
		drop=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
	fi
	(cd "$SANDBOX/src" && HOME=$SANDBOX exec "${drop[@]}" "$@")
}

sandbox_remove() {
	local pidfile
	while IFS= read -r pidfile; do
		as_user pg_ctl -s -D "${pidfile%/*}" -m immediate stop >/dev/null 2>&1 || true
	done < <(find "$SANDBOX" -name postmaster.pid)
	rm -rf "$SANDBOX"
}

# PostgreSQL finds its files from where its programs really are, so only those
# need to be true copies.
copy_installation() {
	local pg_config=$1 root=$2 option dir
	dir=$("$pg_config" --bindir)
	mkdir -p "$root$dir"
	cp -RL "$dir/." "$root$dir" || return
	for option in --pkglibdir --sharedir; do
		dir=$("$pg_config" "$option")
		mkdir -p "$root$dir"
		cp -Rsn "$dir/." "$root$dir"
	done
	find "$root" -type l -name 'snowflake*' -delete
}

# Builds against a pg_config and installs into a private copy of that
# installation. Prints the copy's bin directory.
sandbox_install() {
	local pg_config=$1 root=$SANDBOX/$2 bindir
	bindir=$("$pg_config" --bindir)

	if [ -d "$bindir/../conda-meta" ]; then
		# conda writes its paths into the programs, so only it can move them.
		micromamba create -q -y -p "$root" --clone "${bindir%/*}" >&2 || return
		pg_config=$root/bin/pg_config bindir=$root/bin root=
	else
		copy_installation "$pg_config" "$root" || return
	fi

	if ! {
		make -s -C "$SANDBOX/src" PG_CONFIG="$pg_config" clean &&
			make -s -C "$SANDBOX/src" PG_CONFIG="$pg_config" -j 2 install DESTDIR="$root"
	} >"$SANDBOX/build.log" 2>&1; then
		cat "$SANDBOX/build.log" >&2
		die "The build failed."
	fi
	echo "$root$bindir"
}

# Makes the sandbox for $PG_CONFIG, and puts its programs first on the PATH.
sandbox_create() {
	local bindir name
	# Not under TMPDIR: a socket's path is short, and "nobody" must reach it.
	SANDBOX=$(mktemp -d /tmp/snowflake.XXXXXX)
	trap sandbox_remove EXIT
	trap 'exit 130' INT TERM HUP

	umask 022
	mkdir "$SANDBOX/src"
	tar -C "$CHECKOUT" --exclude=./.git --exclude=./dist --exclude=./tmp_check -cf - . |
		tar -C "$SANDBOX/src" -xf -
	[ "$(id -u)" != 0 ] || chown -hR "nobody:$(id -g nobody)" "$SANDBOX"

	# Nothing may lead a client to one of the user's own servers.
	for name in "${!PG@}"; do
		[[ $name == PG_* ]] || unset "$name"
	done
	export LC_ALL=C.UTF-8 TMPDIR=$SANDBOX

	echo "Building for $("$PG_CONFIG" --version)" >&2
	bindir=$(sandbox_install "$PG_CONFIG" postgres)
	PATH=$bindir:$PATH
}

# Starts a server on a private socket, with the given lines of configuration,
# and points clients at it.
sandbox_start() {
	export PGHOST=$SANDBOX PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
	as_user initdb -D "$SANDBOX/data" -U postgres -A trust --no-sync >/dev/null
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$SANDBOX'" \
		"port = $PGPORT" "$@" >>"$SANDBOX/data/postgresql.conf"
	as_user pg_ctl -s -w -D "$SANDBOX/data" -l "$SANDBOX/server.log" start ||
		die "$(cat "$SANDBOX/server.log")"
}

sandbox_stop() {
	as_user pg_ctl -s -w -D "$SANDBOX/data" stop
	rm -rf "$SANDBOX/data"
	unset PGHOST PGPORT PGUSER PGDATABASE
}
