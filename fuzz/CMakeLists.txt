lockstep_part(fuzz EXCLUDE targets PUBLIC lockstep_oracles)
lockstep_benchmarks(lockstep_fuzz)
lockstep_tests(lockstep_fuzz)
