# shellcheck shell=bash
# What every package starts from: a clean copy of the source, in $STAGE/$RELEASE.

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck source=scripts/lib/packages.sh
. "$CHECKOUT/scripts/lib/packages.sh"

VERSION=$(sed -n "s/^default_version = '\(.*\)'$/\1/p" "$CHECKOUT/snowflake.control")
RELEASE=snowflake-$VERSION

# The tracked files.  An unpacked archive tracks none, so there it is all that
# .gitignore does not name.
source_files() {
	if [ -e "$CHECKOUT/.git" ]; then
		git -C "$CHECKOUT" ls-files -z
	else
		git init -q --bare "$STAGE/git"
		git -C "$CHECKOUT" --git-dir="$STAGE/git" --work-tree=. ls-files -z --others --exclude-standard
	fi
}

stage_source() {
	need_packages git
	STAGE=$(mktemp -d)
	trap 'rm -rf "$STAGE"' EXIT

	umask 022
	mkdir -p "$STAGE/$RELEASE" "$CHECKOUT/dist"
	source_files | tar -C "$CHECKOUT" --null -T - --mode=go=rX -cf - |
		tar -C "$STAGE/$RELEASE" --no-same-owner -xf -
}
