# shellcheck shell=bash
# How scripts/install gets and builds each dependency. The names are those of CMake's packages.

# describe NAME sets `url` and `sha256` for a release from its makers, `debian` to the name of
# Debian's source package, and `oldest` to the first version that will do. `debian_needs` is a
# program that only Debian's source needs for its build.
describe() {
    debian_needs=apt-get
    case $1 in
    CMake)
        debian=cmake oldest=3.21
        url=https://github.com/Kitware/CMake/releases/download/v3.31.6/cmake-3.31.6.tar.gz
        sha256=653427f0f5014750aafff22727fb2aa60c6c732ca91808cfb78ce22ddd9e55f0
        ;;
    xxHash)
        debian=xxhash oldest=0.8
        url=https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
        sha256=aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80
        ;;
    OTF2)
        debian=otf2 oldest=3.0
        url=https://perftools.pages.jsc.fz-juelich.de/cicd/otf2/tags/otf2-3.0.3/otf2-3.0.3.tar.gz
        sha256=18a3905f7917340387e3edc8e5766f31ab1af41f4ecc5665da6c769ca21c4ee8
        ;;
    ZLIB)
        debian=zlib oldest=1.2
        url=https://zlib.net/fossils/zlib-1.3.1.tar.gz
        sha256=9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
        ;;
    Jansson)
        debian=jansson oldest=2.11
        url=https://github.com/akheron/jansson/archive/v2.14.tar.gz
        sha256=c739578bf6b764aa0752db9a2fdadcfe921c78f1228c7ec0bb47fa804c55d17b
        ;;
    LibArchive)
        debian=libarchive oldest=3
        url=https://www.libarchive.org/downloads/libarchive-3.7.4.tar.xz
        sha256=f887755c434a736a609cbd28d87ddbfbe9d6a3bb5b703c22c02f6af80a802735
        ;;
    Microhttpd)
        debian=libmicrohttpd oldest=0.9.71
        url=https://ftp.gnu.org/gnu/libmicrohttpd/libmicrohttpd-0.9.76.tar.gz
        sha256=f0b1547b5a42a6c0f724e8e1c1cb5ce9c4c35fb495e7d780b9930d35011ceb4c
        ;;
    SQLite3)
        debian=sqlite3 oldest=3.26 debian_needs=tclsh
        url=https://www.sqlite.org/2024/sqlite-autoconf-3460000.tar.gz
        sha256=6f8e6a7b335273748816f9b3b62bbdc372a889de8782d7f048c653a447417a7d
        ;;
    BFD)
        debian=binutils oldest=2.30
        url=https://ftp.gnu.org/gnu/binutils/binutils-2.44.tar.bz2
        sha256=f66390a661faa117d00fab2e79cf2dc9d097b42cc296bf3f8677d1e7b452dc3a
        ;;
    DW)
        debian=elfutils oldest=0.173
        url=https://sourceware.org/elfutils/ftp/0.192/elfutils-0.192.tar.bz2
        sha256=616099beae24aba11f9b63d86ca6cc8d566d968b802391334c91df54eab416b4
        ;;
    esac
}

has_checksum() {
    [[ $(sha256sum < "$1") == "$sha256 "* ]]
}

download() {
    if command -v curl > /dev/null; then
        curl --fail --silent --show-error --location --connect-timeout 15 --speed-time 60 \
            --speed-limit 1 --output "$1" "$url"
    else
        wget --no-verbose --timeout=15 --tries=1 --output-document="$1" "$url"
    fi
}

# apt_source DIRECTORY gets $debian from the mirrors that this system uses, and prints the path of
# its archive. apt checks the signatures. It keeps its lists in the directory, and needs no root.
apt_source() {
    local directory=$1 file version options=(-qq -o Dir::Etc::sourcelist=/dev/null)
    options+=(-o "Dir::Etc::sourceparts=$directory/sources" -o "Dir::Cache=$directory")
    options+=(-o "Dir::State::lists=$directory/lists" -o APT::Get::Only-Source=true)
    options+=(-o APT::Cache::Only-Source=true)
    command -v apt-get > /dev/null && command -v "$debian_needs" > /dev/null || return
    if [[ ! -d $directory ]]; then
        mkdir -p "$directory"/{sources,lists/partial}
        for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
            [[ ! -r $file ]] || sed -E 's/^deb(\s)/deb-src\1/; s/^Types:.*/Types: deb-src/' \
                "$file" > "$directory/sources/${file##*/}"
        done
        # Some repositories have no sources, which apt counts as a failure.
        apt-get "${options[@]}" update >&2 || true
    fi
    for version in $(apt-cache "${options[@]}" showsrc "$debian" |
        sed -n 's/^Version: //p' | sort -ruV); do
        rm -f "$directory/$debian"_*
        if dpkg --compare-versions "${version#*:}" ge "$oldest" &&
            (cd "$directory" && apt-get "${options[@]}" source -d "$debian=$version" >&2); then
            compgen -G "$directory/${debian}_*.orig.tar.*" | grep -v '\.asc$'
            return
        fi
    done
    return 1
}

# Each of these runs in the unpacked source, and installs into $1. What unitrace links is built as
# an archive, and what it loads as a shared library. The header that the search looks for comes
# last, so that an interrupted installation is repeated.

build_CMake() {
    # It runs seldom, so compiling quickly matters more than running quickly.
    CFLAGS=-O0 CXXFLAGS=-O0 ./bootstrap --prefix="$1" --parallel="$2" -- -DCMAKE_USE_OPENSSL=OFF \
        -DBUILD_TESTING=OFF -DBUILD_CursesDialog=OFF -DCMAKE_BUILD_TYPE=None
    make install/strip
}

build_xxHash() {
    install -D -m 644 -t "$1/include" xxhash.h
}

build_OTF2() {
    ./configure --prefix="$1" --libdir="$1/lib" --enable-shared --disable-static --without-sionlib \
        CC="${CC:-cc}" CXX="${CXX:-c++}" PYTHON=: PYTHON_FOR_GENERATOR=:
    make -C build-backend libotf2.la
    make -C build-backend install-libLTLIBRARIES
    install -D -m 644 -t "$1/licenses/otf2" COPYING
    install -D -m 644 -t "$1/include/otf2" include/otf2/*.h
}

build_ZLIB() {
    CFLAGS="${CFLAGS:--O2} -fPIC" ./configure --prefix="$1" --static
    make libz.a
    make install
}

build_Jansson() {
    cmake -B build -DCMAKE_INSTALL_PREFIX="$1" -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.5 \
        -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON
    cmake --build build --target install
}

build_LibArchive() {
    ./configure --prefix="$1" --libdir="$1/lib" --disable-{shared,acl,xattr} --with-pic \
        --without-{zlib,bz2lib,libb2,iconv,lz4,zstd,lzma,cng,openssl,xml2,expat}
    make install-libLTLIBRARIES
    make install-includeHEADERS
}

build_Microhttpd() {
    ./configure --prefix="$1" --libdir="$1/lib" --disable-{shared,https,doc,examples,curl} --with-pic
    make -C src/microhttpd install
    install -D -m 644 -t "$1/licenses/libmicrohttpd" COPYING
    install -D -m 644 -t "$1/include" src/include/microhttpd.h
}

build_SQLite3() {
    # A release has all of its code in this file. Debian's source makes the file with Tcl.
    [[ -e sqlite3.c ]] || { ./configure --disable-tcl && make sqlite3.c; }
    ${CC:-cc} -c -O2 -fPIC -DSQLITE_OMIT_LOAD_EXTENSION sqlite3.c
    ar rcs libsqlite3.a sqlite3.o
    install -D -m 644 -t "$1/lib" libsqlite3.a
    install -D -m 644 -t "$1/include" sqlite3.h
}

build_BFD() {
    mkdir build
    cd build || return
    CFLAGS="${CFLAGS:--O2} -fPIC" ../configure --prefix="$1" --libdir="$1/lib" --with-system-zlib \
        --disable-{shared,nls,werror,plugins,multilib,gprofng} --without-{zstd,debuginfod}
    make MAKEINFO=true all-bfd
    install -D -m 644 -t "$1/lib" bfd/.libs/libbfd.a libiberty/libiberty.a
    [[ ! -d libsframe ]] || install -m 644 -t "$1/lib" libsframe/.libs/libsframe.a
    install -D -m 644 -t "$1/licenses/binutils" ../COPYING3
    install -D -m 644 -t "$1/include" ../include/{ansidecl,symcat,diagnostics}.h bfd/bfd.h
}

build_DW() {
    local part
    # shellcheck disable=SC2016 # the loader expands it
    LDFLAGS="${LDFLAGS:-} "'-Wl,-rpath,\$$ORIGIN' ./configure --prefix="$1" --libdir="$1/lib" \
        --disable-{debuginfod,libdebuginfod,nls,demangler} --without-{bzlib,lzma,zstd}
    for part in lib libelf libcpu backends libebl libdwelf libdwfl libdw; do
        # A newer compiler than the release knows must not fail on a warning.
        make -C "$part" CFLAGS="${CFLAGS:--O2} -Wno-error"
    done
    make -C libelf install
    make -C libdw install
}
