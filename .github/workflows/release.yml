name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # An older system, so that the programs run on those with an older C library.
          - { os: ubuntu-22.04, system: linux-x86_64, suffix: "" }
          - { os: macos-latest, system: macos-arm64, suffix: "" }
          - { os: windows-latest, system: windows-x86_64, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      SYSTEM: ${{ matrix.system }}
      SUFFIX: ${{ matrix.suffix }}
      # Otherwise it would need a Visual C++ runtime that a player may not have.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -Ctarget-feature=+crt-static
      # With no folder to blank out, the player keeps its signature and can be published from any system.
      CARGO_TARGET_AARCH64_APPLE_DARWIN_RUSTFLAGS: --remap-path-prefix=/Users/runner=/build
    steps:
      - uses: actions/checkout@v4
      - name: Install Rust
        run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Install the system's packages
        if: runner.os == 'Linux'
        run: source tools/packages.sh && require_packages "${BUILD_PACKAGES[@]}"
      - name: Build the program and the player
        run: cargo build --release --locked
      - name: Publish a game with them, and gather them with their licences
        run: |
          mkdir mutoscope release
          cp "target/release/mutoscope$SUFFIX" "target/release/mutoscope-player$SUFFIX" LICENSE-* mutoscope
          mutoscope/mutoscope publish tests/fixtures/rules-4.muto --native -o game
          cp game/licences/third-party.txt mutoscope/LICENSES-THIRD-PARTY.txt
          cp "mutoscope/mutoscope-player$SUFFIX" "release/mutoscope-player-$SYSTEM$SUFFIX"
          tar -czf "release/mutoscope-$SYSTEM.tar.gz" mutoscope
      - name: Make the zip for a tablet
        if: runner.os == 'Windows'
        run: python tools/package-windows -o release/mutoscope-windows.zip
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: release

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" ./* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
