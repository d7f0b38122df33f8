# shellcheck shell=bash
# piglit's tests, from Debian's package. It is never installed, and only the wanted files of its 2 GB are unpacked.
# Source ci/common.sh first.

piglit_cache=${root:?}/build/piglit

download_piglit() {
  local apt=(apt-get -q -o Acquire::Retries=1 -o Acquire::http::Timeout=10 -o Acquire::https::Timeout=10)
  has_command apt-get || die "there is no apt-get to download piglit with; name a folder of its tests with --from"
  say "Downloading Debian's piglit package"
  rm -rf "$piglit_cache/download"
  mkdir -p "$piglit_cache/download/lists/partial"
  (
    cd "$piglit_cache/download" || exit
    "${apt[@]}" download piglit && exit
    # The system's package lists may be absent or stale, and refreshing a copy of our own needs no root.
    apt+=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
    "${apt[@]}" update
    "${apt[@]}" download piglit
  ) </dev/null >&2 || die "apt-get could not download piglit (is there a network?)"
  mv "$piglit_cache"/download/piglit_*.deb "$piglit_cache/piglit.deb"
  rm -rf "$piglit_cache/download"
}

# unpack_piglit NAME TEXT PATTERN...: fills $piglit_cache/NAME, once, with the files that match a pattern and hold TEXT.
unpack_piglit() {
  local folder=$piglit_cache/$1 text=$2
  shift 2
  [[ ! -d $folder ]] || return 0
  [[ -f $piglit_cache/piglit.deb ]] || download_piglit
  say "Unpacking piglit's tests into $folder"
  rm -rf "$folder.partial"
  mkdir "$folder.partial"
  dpkg-deb --fsys-tarfile "$piglit_cache/piglit.deb" | tar -x -C "$folder.partial" --no-same-owner --wildcards "$@" ||
    die "could not unpack $piglit_cache/piglit.deb; delete it to download it again"
  grep -rLZF -e "$text" "$folder.partial" | xargs -0 rm -f
  find "$folder.partial" -mindepth 1 -type d -empty -delete
  mv "$folder.partial" "$folder"
}
