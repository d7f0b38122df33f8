// ENTRY(name) gives name_entry() a libFuzzer target, fuzz_name, with seeds in corpora/seeds/name where that exists.
// REQUEST_ENTRY is the same for one whose input is a decoded request, and adds the structured mutator.

// Checks. The bytes are a generator's choices.
ENTRY(execution)
ENTRY(sweep)
ENTRY(mutated_program)
ENTRY(out_of_memory)
ENTRY(compile_stages)
ENTRY(hosts)

// Checks of requests
REQUEST_ENTRY(request)
REQUEST_ENTRY(request_execution)

// Parsers. The bytes are a file.
ENTRY(request_text)
ENTRY(case_file)
ENTRY(spirv_module)
ENTRY(code_object)
ENTRY(decoder)
ENTRY(assembly)
ENTRY(rows)
ENTRY(ir_text)
ENTRY(adapter_frame)
