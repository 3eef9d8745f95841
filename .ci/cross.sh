# shellcheck shell=bash disable=SC2154 # `out` comes from .ci/run
# The steps of .ci/run for other platforms. Each gets a small root of its own under $out, with the
# libraries that it needs, so nothing foreign is installed on this machine.

# cross_file ROOT SYSTEM CPU BINARY...: write Meson's description of a target to ROOT/cross.ini.
cross_file() {
	cat >"$1/cross.ini" <<-END
		[binaries]
		$(printf '%s\n' "${@:4}")
		pkgconfig = 'pkg-config'
		cmake = 'false'
		[properties]
		sys_root = '$1'
		pkg_config_libdir = ['$1/usr/lib/$3-linux-gnu/pkgconfig', '$1/pkgconfig']
		[host_machine]
		system = '$2'
		cpu_family = '$3'
		cpu = '$3'
		endian = 'little'
	END
}

# pc_file ROOT NAME LIBS: describe one of ROOT's libraries to pkg-config.
pc_file() {
	printf '%s\n' "Name: $2" 'Description:' "Version: $(pkg-config --modversion "$2")" \
		'Cflags: -I/include' "Libs: $3" >"$1/pkgconfig/$2.pc"
}

need_zig() {
	PATH=$PATH:$out/zig/bin
	[[ $(zig version 2>/dev/null) != 0.15.* ]] || return 0
	command -v micromamba >/dev/null || skip "there is no zig 0.15, and no micromamba to get it"
	[ -d "$out/zig" ] || micromamba create -q -y -p "$out/zig" -c conda-forge 'zig=0.15'
	PATH=$out/zig/bin:$PATH
}

# zig_build NAME SYSTEM CPU: compile and link the library, the server and the benchmark.
# Nothing runs, so liburcu is this machine's headers and a stub with the names that it exports.
zig_build() {
	local root=$out/$1-root target=$3-$1 include
	need_zig
	include=$(pkg-config --variable=includedir liburcu-bp)
	mkdir -p "$root"/{include,lib,pkgconfig}
	cp -r "$include"/urcu* /usr/include/xxhash.h "$root/include"
	nm -D --defined-only "$(pkg-config --variable=libdir liburcu-bp)/liburcu-bp.so" |
		awk '$2 == "T" { print "void " $3 "(void) {}" }' >"$root/urcu.c"
	.ci/zigcc "$target" -c "$root/urcu.c" -o "$root/urcu.o"
	zig ar rcs "$root/lib/liburcu-bp.a" "$root/urcu.o"
	pc_file "$root" liburcu-bp '-L/lib -lurcu-bp'
	pc_file "$root" libxxhash ''
	cross_file "$root" "$2" "$3" "c = ['$PWD/.ci/zigcc', '$target']" "ar = ['zig', 'ar']"
	configure "$1" --cross-file "$root/cross.ini" -Dtests=disabled -Dc_args="-I$root/include"
	build "$1" nudge:shared_library nudge-server nudge-bench
}

step_macos() { zig_build macos darwin aarch64; }
step_freebsd() { zig_build freebsd freebsd x86_64; }

# unpack_arm64 ROOT PACKAGE...: fetch Debian's arm64 packages with a private apt state.
unpack_arm64() (
	local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
		-o Dir::State="$1/apt" -o Dir::Cache="$1/apt" -o APT::Sandbox::User="$(id -un)")
	mkdir -p "$1/apt/lists/partial"
	cd "$1/apt" || exit
	"${apt[@]}" update || true # as in .ci/install
	"${apt[@]}" download "${@:2}"
	for package in *.deb; do
		dpkg-deb -x "$package" "$1"
	done
)

step_aarch64() {
	local root=$out/aarch64-root
	grep -qx ID=debian /etc/os-release || skip "only Debian's sources also carry arm64 packages"
	[ -f "$root/cross.ini" ] || unpack_arm64 "$root" check libsubunit-dev libsubunit0 \
		liburcu-dev '?name(^liburcu[0-9])' libxxhash-dev libxxhash0
	cross_file "$root" linux aarch64 "c = 'aarch64-linux-gnu-gcc'" "ar = 'aarch64-linux-gnu-ar'" \
		"exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu']"
	configure aarch64 --cross-file "$root/cross.ini" -Dtests=enabled \
		-Dc_args="-I$root/usr/include" -Dc_link_args="-Wl,-rpath-link,$root/usr/lib/aarch64-linux-gnu"
	LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu run_tests aarch64 --suite core
}
