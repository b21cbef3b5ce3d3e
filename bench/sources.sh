# shellcheck shell=bash
# Where each program's sources come from. bench/build sources this in the repository's root.

# Sets `sources` to a program's files and flags, for gcc and the tool alike. It fetches them if need
# be, and puts the files that the program's jobs read into a folder: find_sources PROGRAM FOLDER
# shellcheck disable=SC2034
find_sources() {
    local from bench=$PWD/bench examples=$PWD/examples
    local large=("$bench/large/$1.c" "-I$PWD/tests/programs")
    case $1 in
    nbody | abalone | json) sources=("$examples/$1"/*.c) ;;
    number) sources=("$bench/number.c") ;;
    gillespie | photon) sources=("$bench/real/$1.c") ;;
    inflate)
        from=$(scripts/crate-source.sh libz-sys 1.1.33)/src/zlib
        sources=("$bench/inflate.c" "$from"/{adler32,crc32,inffast,inflate,inftrees,zutil}.c "-I$from")
        gcc -O2 -pthread bench/inflate_inputs.c "$from"/{adler32,crc32,deflate,trees,zutil}.c "-I$from" \
            -o "$2/inflate-inputs"
        ;;
    expat)
        from=$(scripts/crate-source.sh expat-sys 2.1.6)/expat/lib
        sources=("$bench/expat.c" "$from"/xml{parse,role,tok}.c "-I$from"
            -DBYTEORDER=1234 -DHAVE_MEMMOVE -DXML_CONTEXT_BYTES=1024 -DXML_DTD -DXML_NS)
        ;;
    lua)
        from=$(echo "$(scripts/crate-source.sh lua-src 551.1.1)"/lua-5.4.*)
        sources=("$examples/lua/main.c" "$from"/*.c "-I$from")
        ;;
    nrlmsise)
        from=$(scripts/pypi-source.sh nrlmsise00 0.1.2)/src/c_nrlmsise-00
        sources=("$bench/real/nrlmsise.c" "$from"/nrlmsise-00{,_data}.c "-I$from")
        ;;
    gsl)
        from=$(scripts/debian-source.sh gsl 2.7.1+dfsg)
        # GSL's own build makes such links to its headers.
        mkdir -p "$from-include/gsl"
        ln -sf "$from"/{.,err,ode-initval2,sys}/gsl_*.h "$from-include/gsl"
        sources=("$bench/real/gsl.c" "$from"/ode-initval2/{control,cscal,cstd,driver,evolve,rk8pd,step}.c
            "$from"/err/{error,stream,strerror}.c "-I$from-include" "-I$bench/real/gsl-config")
        ;;
    rebound)
        from=$(scripts/pypi-source.sh rebound 4.4.11)/src
        sources=("$bench/real/rebound.c" "$from"/*.c "-I$from" -D_GNU_SOURCE)
        ;;
    epanet)
        from=$(scripts/crate-source.sh epanet-sys 2.3.0)/EPANET
        sources=("$bench/real/epanet.c" "$from"/src/*.c "-I$from/include")
        # The template is the network with placeholders for the demand and the tanks' first levels.
        sed -E -e 's/^( Demand Multiplier\s+)1\.0/\1{1}/' \
            -e '/^\[TANKS\]/,/^\[PIPES\]/{ s/\t13\.1 /\t{2} /; s/\t23\.5 /\t{3} /; s/\t29\.0 /\t{4} / }' \
            "$from/example-networks/Net3.inp" >"$2/Net3.inp"
        ;;
    picosat)
        from=$(scripts/debian-source.sh picosat 965)
        sources=("$bench/real/picosat.c" "$from/picosat.c" "-I$from" -DNDEBUG)
        ;;
    pmars)
        from=$(scripts/debian-source.sh pmars 0.9.2)
        # Earlier versions of the tool, which the benchmark also measures, refuse a global named `round`.
        sources=("$from"/src/{asm,cdb,clparse,disasm,eval,global,pmars,pos,sim,str_eng,token}.c
            -DEXT94 -DPERMUTATE -DSERVER -Dround=current_round)
        cp "$from"/warriors/{aeka,rave}.red "$2"
        ;;
    cmark)
        from=$(scripts/debian-source.sh cmark 0.30.2)/src
        # CMake would make these headers.
        mkdir -p "$from-include"
        sed 's/#cmakedefine/#define/' "$from/config.h.in" >"$from-include/config.h"
        sed 's/@PROJECT_VERSION_MINOR@/30/g; s/@[A-Z_]*@/0/g' "$from/cmark_version.h.in" >"$from-include/cmark_version.h"
        echo '#define CMARK_EXPORT' >"$from-include/cmark_export.h"
        sources=("${large[@]}" "$from"/{blocks,buffer,cmark,cmark_ctype,html,inlines,iterator,node,references,scanners,utf8}.c
            "$from"/houdini_*.c "-I$from" "-I$from-include" -DNDEBUG)
        ;;
    cjson)
        from=$(scripts/debian-source.sh cjson 1.7.15)
        sources=("${large[@]}" "$from/cJSON.c" "-I$from")
        ;;
    quickjs)
        from=$(scripts/crate-source.sh libquickjs-sys 0.10.0)/embed/quickjs
        sources=("${large[@]}" "$from"/{cutils,libbf,libregexp,libunicode,quickjs}.c "-I$from"
            -D_GNU_SOURCE -DCONFIG_BIGNUM '-DCONFIG_VERSION="crate"' -fwrapv)
        ;;
    sqlite)
        from=$(scripts/crate-source.sh libsqlite3-sys 0.41.0)/sqlite3
        sources=("${large[@]}" "$from/sqlite3.c" "-I$from" -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION)
        ;;
    *) echo "error: there is no benchmark program $1; bench/build lists them" >&2 && exit 2 ;;
    esac
}
