# shellcheck shell=bash disable=SC2034
# The system packages that the scripts need, by their Debian names. Sourced, not run.

BUILD_PACKAGES=(gcc libc6-dev pkg-config libasound2-dev libudev-dev)
LINT_PACKAGES=(python3-venv shellcheck)
PLAYER_PACKAGES=(libvulkan1 mesa-vulkan-drivers libxkbcommon-x11-0 libx11-xcb1 libxcursor1 libxi6)
# `publish` encodes video with ffmpeg, and `story` reads clips with it.
TOOL_PACKAGES=(ffmpeg)
TEST_PACKAGES=(
  ffmpeg fonts-droid-fallback fonts-noto-core libasound2-plugins openbox pulseaudio pulseaudio-utils
  python3 strace x11-apps x11-utils xdotool xserver-xorg-core xserver-xorg-video-dummy xvfb
)

# Firefox and WebKitGTK draw WebGL with Mesa's software renderer, on Xvfb. WebKitGTK decodes video with GStreamer.
WEB_PACKAGES=(
  chromium ffmpeg firefox-esr gstreamer1.0-libav gstreamer1.0-plugins-bad libegl1 libgl1 libgl1-mesa-dri
  libgles2 nginx-light python3 webkit2gtk-driver xvfb
)

ENGINE_PACKAGES=(
  blender godot3-server libegl1 libgl1-mesa-dri munge python3-venv slurm-client slurmctld slurmd
)

require_rust() {
  if ! command -v cargo >/dev/null; then
    echo "Mutoscope needs Rust 1.95 or later. Install it from https://rustup.rs and run this again." >&2
    exit 1
  fi
}

# Installs what is missing on Debian or Ubuntu, saying so first. Elsewhere it names the packages.
require_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If something is missing, install your system's form of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Install these as root, and run this again: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing the system packages that are missing: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update >&2 || echo "The package lists did not update; trying the old ones." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" >&2
}
