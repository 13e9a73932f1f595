# What the scripts beside this file share: packages, a private lavapipe, the build, and the driver's environment.
# shellcheck shell=bash

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
target=$(realpath -m "${CARGO_TARGET_DIR:-$root/target}")
release=$target/release
OLDEST_LAVAPIPE=25
BUILD_PACKAGES=(g++ clang-22 libclang-22-dev libclang-cpp22-dev llvm-22-dev libclc-22 ocl-icd-opencl-dev libvulkan1)

say() { echo "trefoil: $*" >&2; }

die() {
    say "$@"
    exit 1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# The version of a package, if it is installed.
installed_version() {
    dpkg-query -W -f '${db:Status-Status} ${Version}\n' "$1" 2>/dev/null | sed -n '/^installed /{s///p;q}' || true
}

install_packages() {
    local present missing=() package
    present=$(dpkg-query -W -f ' ${Package}:${db:Status-Status} ' "$@" 2>/dev/null || true)
    for package; do [[ $present == *" $package:installed "* ]] || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    say "installing ${missing[*]}"
    as_root apt-get -q update || say "some package lists could not be updated"
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qy install --no-install-recommends "${missing[@]}"
} >&2 </dev/null

# unpack_privately FOLDER SUITE PACKAGE...: unpacks packages of any Debian suite, leaving the machine's own packages
# and sources alone. Each package's control file is kept as FOLDER/PACKAGE.control.
unpack_privately() (
    local folder=$1 suite=$2 mirror deb
    shift 2
    say "unpacking $* of $suite into $folder"
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | grep -m1 '/debian/$') ||
        die "apt has no Debian mirror among its sources"
    rm -rf "$folder" "$folder.new"
    mkdir -p "$folder.new"/apt/{lists/partial,sources.list.d}
    cd "$folder.new/apt" || exit
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >sources.list
    local apt=(apt-get -q -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/sources.list.d"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Dir::State::status=/dev/null
        -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" download "$@"
    for deb in *.deb; do
        dpkg-deb -x "$deb" ..
        dpkg-deb -f "$deb" >"../${deb%%_*}.control"
    done
    rm -rf "$folder.new/apt"
    mv "$folder.new" "$folder"
) >&2 </dev/null

debian_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# point_manifest MANIFEST LIBRARY: prints a Vulkan manifest that names the library by its full path.
point_manifest() {
    local manifest escaped=${2//\\/\\\\}
    manifest=$(<"$1")
    [[ $manifest =~ \"library_path\"\ *:\ *\"[^\"]*\" ]] || die "$1 names no library"
    printf '%s\n' "${manifest/"${BASH_REMATCH[0]}"/"\"library_path\": \"${escaped//\"/\\\"}\""}"
}

# Makes sure that Vulkan has a usable device. Lavapipe is only added: the driver lists GPUs before it.
provide_lavapipe() {
    [[ -z ${VK_DRIVER_FILES:-}${VK_ICD_FILENAMES:-} ]] || return 0
    local version folder=$target/lavapipe suite needs
    version=$(installed_version mesa-vulkan-drivers)
    ! dpkg --compare-versions "${version:-0}" ge $OLDEST_LAVAPIPE || return 0
    if [[ ! -d $folder ]]; then
        suite=$(debian_codename)
        [[ $suite != bookworm ]] || suite=bookworm-backports
        unpack_privately "$folder" "$suite" mesa-vulkan-drivers
    fi
    read -ra needs < <(sed -n '/^Depends:/{s///; s/([^)]*)//g; s/|[^,]*//g; s/,//g; p}' "$folder"/*.control)
    install_packages "${needs[@]}"
    point_manifest "$folder"/usr/share/vulkan/icd.d/lvp_icd*.json "$folder"/usr/lib/*/libvulkan_lvp.so |
        update_file "$folder/lavapipe.json"
    export VK_ADD_DRIVER_FILES=$folder/lavapipe.json${VK_ADD_DRIVER_FILES:+:$VK_ADD_DRIVER_FILES}
}

# Replaces a file with standard input in one step, and only if it differs: other runs may be reading it.
update_file() {
    local text
    text=$(cat)
    [[ -e $1 && $(<"$1") == "$text" ]] || { printf '%s\n' "$text" >"$1.new" && mv "$1.new" "$1"; }
}

# Cargo, in the checkout, whatever the caller's directory.
in_checkout() (
    command -v cargo >/dev/null || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    command -v cargo >/dev/null || die "cargo was not found; Trefoil needs Rust 1.85 or newer"
    cd "$root" && CARGO_TARGET_DIR=$target exec cargo "$@"
)

build() {
    local quiet=--quiet
    [[ -e $release/libtrefoil.so ]] || { quiet= && say "building; the first time takes some minutes"; }
    in_checkout build ${quiet:+"$quiet"} --locked --release --workspace --lib --bins --examples
} >&2 </dev/null

# Installs and builds what is missing, and makes Trefoil the only OpenCL driver of this shell's children.
set_up() {
    mkdir -p "$target/vendors"
    {
        flock 9
        install_packages "${BUILD_PACKAGES[@]}" "$@"
        provide_lavapipe
        build
        update_file "$target/vendors/trefoil.icd" <<<"$release/libtrefoil.so"
    } 9>"$target/set-up.lock"
    unset OCL_ICD_FILENAMES
    # CUDA's loader needs the last slash.
    export OCL_ICD_VENDORS=$target/vendors/
}
