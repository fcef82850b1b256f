# Paths and toolchain that the scripts in this folder share. Source it.
# shellcheck shell=bash disable=SC2034 # The scripts that source this use the variables.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
data=${AIRLIFT_DATA:-${XDG_CACHE_HOME:-$HOME/.cache}/airlift}
downloads=$data/downloads
mesa_version=$(sed -n 's/^directory = mesa-//p' "$root/subprojects/mesa.wrap")

# The compiler is the one on the user's PATH, which need not be Debian's.
export CC=${CC:-$(command -v gcc)} CXX=${CXX:-$(command -v g++)} CC_LD=lld CXX_LD=lld

# Debian's Python comes first: it is the one that has Mako and pytest.
system_path=$downloads/meson/usr/bin:/usr/lib/llvm-22/bin:/usr/bin:/bin
export PATH=$system_path:$PATH
export PYTHONPATH=$downloads/meson/usr/lib/python3/dist-packages
export MESON_PACKAGE_CACHE_DIR=$downloads
