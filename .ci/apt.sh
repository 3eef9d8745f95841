# shellcheck shell=sh
# How .ci/install and .ci/servers call apt.

has_apt() {
	command -v apt-get >/dev/null
}

# need_root COMMAND: without root or sudo, end by asking for COMMAND to be run as root.
need_root() {
	[ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
		{ echo "As root, please run: $*" >&2 && exit 1; }
}

as_root() {
	if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Ubuntu's needrestart would restart every service that uses a library which apt has upgraded.
apt_get() {
	as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
		apt-get -q -o DPkg::Lock::Timeout=300 "$@" </dev/null
}

# One unreachable source fails the update, and need not stop the install.
apt_update() {
	apt_get update || true
}

# apt_add install|satisfy ARGUMENT...: add packages, and fail rather than remove any.
apt_add() {
	apt_get -y --no-install-recommends --no-remove "$@"
}

# release_has PACKAGE: whether apt can download it. If not, this says so.
release_has() {
	apt-cache show "$1" 2>/dev/null | grep -q '^Filename:' && return
	echo "This release has no $1, so whatever needs it is left out." >&2
	return 1
}
