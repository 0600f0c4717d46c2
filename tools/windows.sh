# shellcheck shell=bash
# Lets cargo build for Windows from Linux. Sourced after packages.sh, not run.

WINDOWS_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/mutoscope-ci/windows

# Adds a target with rustup. Where rustup can fetch nothing, it puts a toolchain first on PATH that
# has conda-forge's standard library for MSVC, and the library's source for any other target.
require_target() {
  local target=$1 version sysroot
  if [[ -d $(rustc --print target-libdir --target "$target") ]] || timeout 60 rustup target add "$target" 2>/dev/null; then
    return
  fi
  if ! command -v micromamba >/dev/null; then
    echo "Install Rust's $target target, or micromamba, and run this again." >&2
    exit 1
  fi
  version=$(rustc --version | cut -d ' ' -f 2)
  sysroot=$WINDOWS_CACHE/rust-$version
  if [[ ! -f $sysroot/ready ]]; then
    rm -rf "$sysroot"
    micromamba create --yes --quiet --no-deps --prefix "$sysroot/conda" --channel conda-forge \
      "rust-src=$version" "rust-std-x86_64-pc-windows-msvc=$version" >&2
    cp -a "$(rustc --print sysroot)"/{bin,lib} "$sysroot"
    cp -aL "$sysroot"/conda/lib/rustlib/{src,x86_64-pc-windows-msvc} "$sysroot/lib/rustlib"
    touch "$sysroot/ready"
  fi
  export PATH=$sysroot/bin:$PATH
  if [[ ! -d $sysroot/lib/rustlib/$target ]]; then
    export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
  fi
}
