# shellcheck shell=bash
# Packages from another Debian suite, unpacked into a private directory.
#
# The machine's own apt state and packages are not touched, and root is not
# needed. The mirror is the one in the machine's own apt sources.

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# usage: suite_apt DIRECTORY ARGUMENT...
suite_apt() {
	local state=$1/.apt
	shift
	apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::PreferencesParts=/dev/null -o APT::Sandbox::User="$(id -un)" \
		-o Acquire::Languages=none -o Debug::NoLocking=true "$@"
}

# usage: suite_update DIRECTORY SOURCE...
# A source is a line of sources.list without its mirror: "deb experimental".
suite_update() {
	local root=$1 mirror source
	shift
	mirror=$(debian_mirror) || return
	mkdir -p "$root"/.apt/{lists,archives}/partial
	: >"$root/.apt/status"
	for source; do
		echo "${source% *} [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror ${source#* } main"
	done >"$root/.apt/sources.list"
	suite_apt "$root" update --error-on=any
}

suite_extract() {
	local package
	for package in "$1"/.apt/archives/*.deb; do
		dpkg-deb --extract "$package" "$1" && rm "$package" || return
	done
}

# Unpacks packages, and all that they depend on. Call suite_update first.
# usage: suite_unpack DIRECTORY PACKAGE...
suite_unpack() {
	suite_apt "$1" install -y --download-only --no-install-recommends "${@:2}" >/dev/null &&
		suite_extract "$1"
}

# Unpacks packages, and of their dependencies only the shared libraries, in the
# versions on offer. This works while a suite's packages disagree about versions.
# usage: suite_unpack_with_libraries DIRECTORY PACKAGE[/SUITE]...
suite_unpack_with_libraries() {
	local root=$1 package wanted=("${@:2}") unpacked=()
	while [ ${#wanted[@]} -gt 0 ]; do
		(cd "$root/.apt/archives" && suite_apt "$root" download "${wanted[@]}" >/dev/null) || return
		unpacked+=("${wanted[@]%/*}")
		mapfile -t wanted < <(
			for package in "$root"/.apt/archives/*.deb; do dpkg-deb --field "$package" Depends; done |
				tr , '\n' | awk '$1 ~ /^z?lib/ && $1 !~ /-(dev|perl)$/ { print $1 }' | sort -u |
				grep -vxFf <(printf '%s\n' "${unpacked[@]}")
		)
		suite_extract "$root" || return
	done
}

# Makes unpacked programs and libraries use the C library that came with them.
# usage: suite_relink DIRECTORY FILE...
suite_relink() {
	local root=$1 libraries file interpreter
	shift
	libraries=$root/usr/lib/$(gcc -print-multiarch)
	for file; do
		[ "$(head -c 4 "$file" | tr -d '\0')" = $'\177ELF' ] || continue
		if interpreter=$(patchelf --print-interpreter "$file" 2>/dev/null); then
			patchelf --set-interpreter "$libraries/${interpreter##*/}" "$file" || return
		fi
		# Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
		patchelf --force-rpath --set-rpath "$libraries" "$file" || return
	done
}
