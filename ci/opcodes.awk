# Makes docs/opcodes.md from lines of "MNEMONIC WORD [REASON]". ci/update-opcodes gives the evidence first.

# What oracles/interpreter/tests/mpfr_test.cpp covers.
function tested_with_mpfr(name) {
  return name ~ /^v_(add|mul|fma|floor|ceil|trunc|rndne|fract|frexp_mant|frexp_exp_i..|rcp|rsq|sqrt|exp|log|sin|cos)_f(16|32|64)$/ ||
    name ~ /^v_(fma_mix_f32|fma_mixlo_f16|trig_preop_f64)$/ ||
    (name ~ /^v_cvt_/ && name !~ /ubyte|_pk_[iu]16_/)
}

function evidence(name,    text) {
  if (name in rows) text = text ", hardware rows"
  if (tested_with_mpfr(name)) text = text ", MPFR"
  if (name in kernels) text = text ", compiled kernels"
  return text == "" ? "the manual alone" : substr(text, 3)
}

function family(name) {
  if (name ~ /^s_(buffer_|scratch_)?(load|store|atomic)_/) return "Scalar memory"
  if (name ~ /^s_/) return "Scalar"
  if (name ~ /^v_cmp/) return "Vector compare"
  if (name ~ /^v_/) return "Vector"
  if (name ~ /^ds_/) return "LDS"
  return name ~ /buffer_/ ? "Buffer" : "Flat, global, scratch"
}

function why_not(name, reach, reported) {
  if (name ~ /^(v_interp_|s_endpgm_ordered_ps_done)/) return "It belongs to pixel shaders"
  if (name ~ /^ds_(gws_|ordered_count)/) return "It needs the global data share"
  if (name ~ /^s_mem(real)?time$/) return "A clock has no right value"
  if (name ~ /^s_sendmsg/) return "Messages go to fixed-function units"
  if (name ~ /^s_(trap|rfe_b64|sethalt|setkill|endpgm_saved)$/) return "It needs a trap handler or a debugger"
  if (name ~ /^(v_illegal|s_code_end)$/) return "Running it is a fault"
  sub(/[a-z0-9_]+ at offset 0x[0-9a-f]+/, "it", reported)
  return reach ": " reported
}

function add(section, key, name) {
  if (!((section, key) in names)) keys[section, ++key_count[section]] = key
  names[section, key] = names[section, key] " " name
  total[section]++
}

function table(section, head, rule,    i, j, key) {
  for (i = 2; i <= key_count[section]; i++) {
    key = keys[section, i]
    for (j = i; j > 1 && keys[section, j - 1] > key; j--) keys[section, j] = keys[section, j - 1]
    keys[section, j] = key
  }
  print "\n" head "\n" rule
  for (i = 1; i <= key_count[section]; i++) print "| " keys[section, i] " |" names[section, keys[section, i]] " |"
}

$2 == "rows" { rows[$1]; next }
$2 == "kernels" { kernels[$1]; next }
$2 == "unswept" { unswept++; next }
$2 == "judged" {
  add("judged", family($1) " | " evidence($1), $1)
  if (evidence($1) != "the manual alone") confirmed++
  next
}
$2 == "agrees" {
  add("agrees", $1 ~ /^s_(branch|setpc_b64|endpgm.*)$/ ? "Only moves or ends control" : "Does nothing that a program can see", $1)
  next
}
{
  name = $1
  reach = $2
  $1 = $2 = ""
  add("left", why_not(name, reach, substr($0, 3)) " | " (reach == "not-interpreted" ? "no" : "yes"), name)
}

END {
  print "# Opcodes\n"
  print "`ci/update-opcodes` writes this page from `lockstep opcodes`, which runs " rounds " [sweeps](generators.md#sweeps) of each"
  print "opcode on the SPIR-V machine. A test fails when an opcode leaves its section. Every opcode is decoded.\n"
  print "| Section | Opcodes | Interpreted, recompiled and fuzzed | Goes red when corrupted |\n|---|---|---|---|"
  print "| [Judged](#judged) | " total["judged"] " | yes | yes |"
  print "| [Without a result](#without-a-result) | " total["agrees"] " | yes | nothing to corrupt |"
  print "| [Left out](#left-out) | " total["left"] " | no | |"
  print "| Images and exports | " unswept " | only the two [ray intersections](memory.md#ray-intersection), by their own generator | |"
  print "\n## Judged\n"
  print "The sweeps agree, and one goes red when the recompiler corrupts the swept instruction (`CompileOptions::corrupt`):"
  print "it adds one to each register written, or inverts the branch, or else leaves the instruction out.\n"
  print "Agreement shows that the two sides read the manual alike. For " confirmed " opcodes the truth has outside evidence too:"
  print "the opcode occurs in [rows measured on AMD hardware](interpreter.md), is tested against MPFR, or occurs in a"
  print "compiled kernel of the corpus, whose answers come from the CPU. That covers some forms and values, never all."
  table("judged", "| Family | The truth rests on | Opcodes |", "|---|---|---|")
  print "\n## Without a result\n"
  print "Their sweeps agree, and their truth rests on the manual."
  table("agrees", "| Kind | Opcodes |", "|---|---|")
  print "\n## Left out"
  table("left", "| Reason | Interpreted | Opcodes |", "|---|---|---|")
}
