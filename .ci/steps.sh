# shellcheck shell=bash disable=SC2154 # `out` and `results` come from .ci/run
# The steps of .ci/run on this machine's own platform. Each runs under set -e, and can run alone.

# configure NAME OPTION...: set up the build directory $out/NAME, with warnings as errors.
configure() {
	local directory=$out/$1 again=()
	shift
	[ ! -f "$directory/build.ninja" ] || again=(--reconfigure)
	meson setup "${again[@]}" --werror "$@" "$directory" >"$directory.log" 2>&1 ||
		{ cat "$directory.log" && return 1; }
}

# build NAME TARGET...: compile these targets, or all, printing only what the compiler says.
build() {
	meson compile -C "$out/$1" --ninja-args=--quiet "${@:2}" | sed '/^INFO: /d'
}

# run_tests NAME ARGUMENT...: build and run the tests that the arguments of `meson test` select.
run_tests() {
	count_tests "$out/$1" meson test -C "$out/$1" --print-errorlogs "${@:2}"
}

# sources PATTERN...: the project's files, committed or not.
sources() {
	git ls-files --cached --others --exclude-standard -- "$@"
}

# scripts INTERPRETER PATTERN: the files that match PATTERN or name INTERPRETER on their #! line.
scripts() {
	{
		sources "$2"
		sources | xargs awk "FNR == 1 && /^#!.*$1/ { print FILENAME } { nextfile }"
	} | sort -u
}

# conda_root ROOT PACKAGE...: install packages from conda-forge there, unless that has been done.
conda_root() {
	[ ! -d "$1" ] || return 0
	command -v micromamba >/dev/null || skip "there is no micromamba to get ${*:2}"
	micromamba create -q -y -p "$1" -c conda-forge "${@:2}"
}

# Debian's node-pg cannot be installed beside a Node.js from elsewhere, and it has no Sequelize.
# Without npm, the tests of these two say that they were skipped.
get_node_clients() {
	command -v npm >/dev/null || return 0
	export NODE_PATH=$out/node/node_modules
	[ -d "$NODE_PATH/sequelize" ] ||
		npm install --silent --no-audit --ignore-scripts --prefix "$out/node" pg@8 sequelize@6
}

configure_gcc() { CC=gcc configure gcc -Dtests=enabled; }
# Unlike gcc's, clang's warnings need no optimiser.
configure_clang() { CC=clang configure clang -Dtests=enabled -Dbuildtype=debug; }
configure_fuzz() { CC=clang configure fuzz -Dtests=enabled -Dfuzz=true; }
configure_kqueue() { configure kqueue -Dtests=enabled -Dkqueue=enabled; }

# On Linux this shares the gcc step's build, to save compiling everything once more. Elsewhere
# the compiler is not known, so tests/run sets up a build in which a warning is no error.
step_tests() {
	local directory=$out/native
	if [ "$(uname)" = Linux ]; then
		configure_gcc
		directory=$out/gcc
	fi
	get_node_clients
	BUILD_DIR=$directory count_tests "$directory" tests/run
}

step_gcc() {
	configure_gcc
	build gcc
}

step_clang() {
	configure_clang
	build clang
}

step_asan() {
	configure asan -Dtests=enabled -Db_sanitize=address,undefined -Doptimization=1 \
		-Dc_args=-fno-sanitize-recover=all
	build asan
	get_node_clients
	run_tests asan --no-suite models --no-suite ship
}

step_tsan() {
	CC=clang configure tsan -Dtests=enabled -Db_sanitize=thread -Db_lundef=false
	run_tests tsan --suite threads
}

step_fuzz() {
	configure_fuzz
	run_tests fuzz --suite fuzz
}

step_kqueue() {
	pkg-config --exists libkqueue || skip "pkg-config does not find libkqueue"
	configure_kqueue
	LD_LIBRARY_PATH=$(pkg-config --variable=libdir libkqueue) run_tests kqueue --suite api
}

# The step `tests` runs pg_nudge in Debian's PostgreSQL. As root the cluster belongs to `nobody`,
# who may not be able to reach $out.
step_pg18() {
	local root=$out/pg18-root
	[ "$(id -u)" != 0 ] || root=/opt/libnudge-postgresql-18
	conda_root "$root" postgresql=18
	# It was built on a glibc that still had this header, and its own headers include it.
	echo '#include <locale.h>' >"$root/include/server/xlocale.h"
	configure pg18 -Dtests=enabled -Dbuildtype=debug -Dpostgres=enabled \
		-Dpg_config="$root/bin/pg_config"
	run_tests pg18 --suite postgres
}

step_format() {
	sources '*.c' '*.h' '*.cc' | xargs clang-format --dry-run -Werror
}

step_tidy() {
	local builds=("$out/clang" "$out/fuzz") file
	configure_clang
	configure_fuzz
	if pkg-config --exists libkqueue; then
		configure_kqueue
		builds+=("$out/kqueue")
	fi
	mkdir -p "$out/tidy"
	.ci/compile-commands "$out/tidy" "${builds[@]}" | sort >"$out/tidy/files"
	for file in $(sources '*.c' | sort | comm -23 - "$out/tidy/files"); do
		echo "SKIPPED: no build on this machine compiles $file"
		echo SKIP >>"$results"
	done
	sources '*.c' | sort | comm -12 - "$out/tidy/files" |
		xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p "$out/tidy" 2>&1 |
		sed '/^[0-9]* warnings* generated/d'
	echo OK >>"$results"
}

step_shell() {
	scripts sh '*.sh' | xargs shellcheck -x
}

step_python() {
	scripts python '*.py' | xargs flake8
	scripts python '*.py' | grep -v '^tests/' |
		xargs mypy --strict --scripts-are-modules --cache-dir "$out/mypy"
}

step_workflow() {
	conda_root "$out/actionlint" actionlint
	"$out/actionlint/bin/actionlint" .github/workflows/*.yml
}

step_abi() {
	BUILD_DIR=$out/abi tests/ship/abi
}

step_packaging() {
	tests/ship/packaging "$out/packaging"
}

# A directory outside the checkout, and an ordinary user.
step_release() {
	local as=() path
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	git clone -q . "$work/checkout"
	if [ "$(id -u)" = 0 ]; then
		chown -R nobody: "$work"
		path=$(PATH=/usr/bin:/bin:/usr/sbin:/sbin .ci/servers postgresql nats-server)
		as=(setpriv --reuid=nobody --regid=nogroup --clear-groups
			env -i HOME="$work" PATH="$path" LANG=C.UTF-8 MESON_TESTTHREADS="$MESON_TESTTHREADS")
	fi
	cd "$work" || return
	count_tests "$work/build" "${as[@]}" checkout/tests/ship/release "$work"
}
