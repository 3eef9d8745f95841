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
		[project options]
		examples = 'enabled'
		[properties]
		sys_root = '$1'
		pkg_config_libdir = ['$1/usr/lib/$3-linux-gnu/pkgconfig', '$1/pkgconfig']
		[host_machine]
		system = '$2'
		cpu_family = '${3/i386/x86}'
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
	conda_root "$out/zig" zig=0.15
	PATH=$out/zig/bin:$PATH
}

# own_headers ROOT: begin a root with this machine's headers of the libraries that the programs need.
own_headers() {
	mkdir -p "$1"/{include,lib,pkgconfig}
	cp -r "$(pkg-config --variable=includedir liburcu-bp)"/urcu* \
		/usr/include/{xxhash,utf8proc}.h /usr/include/yajl "$1/include"
	cp -r /usr/include/openssl /usr/include/"$(gcc -dumpmachine)"/openssl "$1/include"
	pc_file "$1" openssl '-L/lib -lssl -lcrypto'
	pc_file "$1" liburcu-bp '-L/lib -lurcu-bp'
	pc_file "$1" libxxhash ''
	pc_file "$1" libutf8proc '-L/lib -lutf8proc'
	pc_file "$1" yajl '-L/lib -lyajl'
}

# zig_stub ROOT TARGET NAME: make a library that has only the names of this machine's libNAME.
zig_stub() {
	nm -D --defined-only "$(gcc -print-file-name="lib$3.so")" |
		awk '$2 == "T" { sub(/@.*/, "", $3); print "void " $3 "(void) {}" }' >"$1/$3.c"
	.ci/zigcc "$2" -c "$1/$3.c" -o "$1/$3.o"
	rm -f "$1/lib/lib$3.a"
	zig ar rcs "$1/lib/lib$3.a" "$1/$3.o"
}

# zig_build NAME SYSTEM CPU [TARGET]: compile and link the library and the programs.
# Nothing runs, so the libraries that they need are this machine's headers and a stub each.
zig_build() {
	local root=$out/$1-root target=${4:-$3-$1}
	need_zig
	own_headers "$root"
	zig_stub "$root" "$target" urcu-bp
	zig_stub "$root" "$target" utf8proc
	zig_stub "$root" "$target" yajl
	zig_stub "$root" "$target" ssl
	zig_stub "$root" "$target" crypto
	cross_file "$root" "$2" "$3" "c = ['$PWD/.ci/zigcc', '$target']" "ar = '$PWD/.ci/zigar'"
	configure "$1" --cross-file "$root/cross.ini" -Dtests=disabled -Dc_args="-I$root/include"
	build "$1" nudge:shared_library nudge-server nudgectl nudge-bench
}

step_macos() { zig_build macos darwin aarch64 aarch64-macos.11.0; }
step_freebsd() { zig_build freebsd freebsd x86_64; }

# debian_root ROOT ARCHITECTURE: unpack the libraries for another CPU, with a private apt state.
debian_root() (
	local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2"
		-o Dir::State="$1/apt" -o Dir::Cache="$1/apt" -o APT::Sandbox::User="$(id -un)")
	grep -qx ID=debian /etc/os-release || skip "this step takes its $2 packages from Debian"
	[ ! -f "$1/cross.ini" ] || return 0
	mkdir -p "$1/apt/lists/partial"
	cd "$1/apt" || exit
	"${apt[@]}" update || true # as in .ci/apt.sh
	"${apt[@]}" download check libsubunit-dev libsubunit0 liburcu-dev '?name(^liburcu[0-9])' \
		libxxhash-dev libxxhash0 libutf8proc-dev '?name(^libutf8proc[0-9])' \
		libyajl-dev libyajl2 libssl-dev '?and(?name(^libssl3),?not(?virtual))'
	for package in *.deb; do
		dpkg-deb -x "$package" "$1"
	done
)

step_aarch64() {
	local root=$out/aarch64-root
	debian_root "$root" arm64
	cross_file "$root" linux aarch64 "c = 'aarch64-linux-gnu-gcc'" "ar = 'aarch64-linux-gnu-ar'" \
		"exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu']"
	configure aarch64 --cross-file "$root/cross.ini" -Dtests=enabled \
		-Dc_args="-I$root/usr/include" -Dc_link_args="-Wl,-rpath-link,$root/usr/lib/aarch64-linux-gnu"
	LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu run_tests aarch64 --suite core
}

need_x86_64() {
	[ "$(uname -m)" = x86_64 ] || skip "this step runs its programs on an x86-64 kernel"
}

# run_on LOADER LIBRARIES: the linker flag for running on a C library that is not installed.
run_on() {
	echo "-Wl,--dynamic-linker=$1,--disable-new-dtags,-rpath,$2"
}

# i386_tests NAME FLAGS ARGUMENT...: build with these compiler flags, and run without an emulator.
i386_tests() {
	local root=$out/i386-root libc=/usr/i686-linux-gnu/lib
	need_x86_64
	"$libc/ld-linux.so.2" --version >/dev/null || skip "this kernel runs no 32-bit programs"
	debian_root "$root" i386
	cross_file "$root" linux i386 "c = 'i686-linux-gnu-gcc'" "ar = 'i686-linux-gnu-ar'"
	configure "$1" --cross-file "$root/cross.ini" -Dtests=enabled \
		-Dc_args="-I$root/usr/include -Wno-psabi $2" \
		-Dc_link_args="$(run_on "$libc/ld-linux.so.2" "$libc:$root/usr/lib/i386-linux-gnu")"
	run_tests "$1" "${@:3}"
}

step_i386() { i386_tests i386 '' --suite core; }
step_time64() { i386_tests time64 -D_TIME_BITS=64 --suite api --suite core; }

# Debian builds no liburcu or Check for musl, so these are its binaries for glibc. liburcu loads
# glibc's dynamic linker by name, and under that name it finds what musl lacks.
step_musl() {
	local root=$out/musl-root glibc=ld-linux-x86-64.so.2 lib
	need_x86_64
	lib=$(pkg-config --variable=libdir liburcu-bp)
	own_headers "$root"
	cp /usr/include/check{,_stdint}.h "$root/include"
	cp -P "$lib"/liburcu-bp.so* "$lib"/lib{check_pic,subunit,utf8proc,yajl_s}.a "$root/lib"
	musl-gcc -shared -fPIC -Wl,-soname,$glibc .ci/glibc-names.c -o "$root/lib/$glibc"
	pc_file "$root" check "-L/lib -lcheck_pic -lsubunit -l:$glibc"
	pc_file "$root" yajl "-L/lib -lyajl_s -l:$glibc"
	cross_file "$root" linux x86_64 "c = 'musl-gcc'" "ar = 'ar'"
	configure musl --cross-file "$root/cross.ini" -Dtests=enabled -Dc_args="-I$root/include" \
		-Dc_link_args="-Wl,--allow-shlib-undefined,--disable-new-dtags,-rpath,$root/lib"
	run_tests musl --suite api --suite core
}

# RHEL 8's glibc 2.28 and kernel headers. The API tests need a newer glibc, so others run.
step_rhel8() {
	local root=$out/rhel8-root
	local system=$root/x86_64-conda-linux-gnu/sysroot
	need_x86_64
	conda_root "$root" sysroot_linux-64=2.28 liburcu check libutf8proc yajl openssl=1.1.1
	mkdir -p "$root/pkgconfig"
	cp /usr/include/xxhash.h "$root/include"
	pc_file "$root" liburcu-bp '-L/lib -lurcu-bp'
	pc_file "$root" check '-L/lib -lcheck'
	pc_file "$root" libxxhash ''
	pc_file "$root" libutf8proc '-L/lib -lutf8proc'
	pc_file "$root" yajl '-L/lib -lyajl'
	pc_file "$root" openssl '-L/lib -lssl -lcrypto'
	cross_file "$root" linux x86_64 "ar = 'ar'" \
		"c = ['gcc', '--sysroot=$system', '-B$system/usr/lib64', '-L$system/usr/lib64']"
	configure rhel8 --cross-file "$root/cross.ini" -Dtests=enabled -Dc_args="-I$root/include" \
		-Dc_link_args="$(run_on "$system/lib64/ld-linux-x86-64.so.2" "$system/lib64:$root/lib")"
	build rhel8 nudge:shared_library nudge-server
	run_tests rhel8 --suite ctl --suite examples
}
