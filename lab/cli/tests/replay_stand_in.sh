#!/bin/sh
# Has the command line, the output and the exit status of agc_shader_replay. Its "request" is NVNQQ and then a module in
# base64, and "recompiling" decodes that. STAND_IN_REFUSES names a request to fail on, and STAND_IN_LACKS a flag.
if [ $# -eq 0 ]; then
  echo "usage: agc_shader_replay [--asm] [--dis] [--mem] [--spv] <file.req>..." >&2
  exit 2
fi
case ${ANYPS5_NO_SHADER_CACHE:-0} in 0) mkdir -p "${ANYPS5_SHADER_CACHE_DIR:-$(dirname "$0")/shader_cache}" ;; esac
status=0
writes=no
for word; do
  case $word in
    "${STAND_IN_LACKS:-}") ;;
    --spv) writes=yes && continue ;;
    --asm | --dis | --mem | --maintenance8) continue ;;
  esac
  name=${word##*/}
  if [ ! -f "$word" ] || [ "$(head -c 5 "$word")" != NVNQQ ]; then
    printf '%s: could not load request: truncated data\n' "$word"
    status=1
    continue
  fi
  printf '%s: 1 code words, 0 user data, 0 memory regions, wave32\n' "$word"
  if [ "$name" = "${STAND_IN_REFUSES:-}" ]; then
    printf '  recompile failed: unsupported instruction\nRecompileRequest: %s\n' "$(head -c 1900 "$word")"
    status=1
    continue
  fi
  echo "  recompiled: $(($(tail -c +6 "$word" | base64 -d | wc -c) / 4)) SPIR-V words"
  if [ $writes = yes ]; then tail -c +6 "$word" | base64 -d >"./$name.spv"; fi
done
exit $status
