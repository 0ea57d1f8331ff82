# Shared by the scripts in this folder, which source it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)

fail() {
	echo "${0##*/}: $*" >&2
	exit 1
}

is_root() { [ "$(id -u)" = 0 ]; }

# PostgreSQL refuses to run as root, so root runs it as nobody.
as_server_user() {
	if is_root; then
		setpriv --reuid="$(id -u nobody)" --regid="$(id -g nobody)" --clear-groups "$@"
	else
		"$@"
	fi
}

# cache_entry NAME prints where a download belongs: under .cache, unless the
# server's user cannot reach the checkout or this user cannot write to it.
cache_entry() {
	if ! as_server_user test -x "$root"; then
		echo "/var/cache/pgsift/$1"
	elif [ -e "$root/.cache/$1" ] || (mkdir -p "$root/.cache" && [ -w "$root/.cache" ]) 2>/dev/null; then
		echo "$root/.cache/$1"
	else
		echo "${XDG_CACHE_HOME:-$HOME/.cache}/pgsift/$1"
	fi
}

# lock PATH waits for its turn to create PATH: go test runs packages side by side.
lock() {
	umask 022
	mkdir -p "$(dirname "$1")"
	exec 9>"$1.lock"
	if command -v flock >/dev/null; then flock 9; fi
}

# apt_install PACKAGE... fails unless apt is there and needs no password.
apt_install() {
	local become=(env)
	is_root || become=(sudo -n env)
	command -v apt-get >/dev/null && "${become[@]}" true 2>/dev/null || return 1
	"${become[@]}" apt-get update -qq >&2 &&
		"${become[@]}" DEBIAN_FRONTEND=noninteractive apt-get install -qq -y -o DPkg::Lock::Timeout=300 "$@" >&2
}
