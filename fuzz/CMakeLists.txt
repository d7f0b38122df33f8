lockstep_part(fuzz EXCLUDE targets PUBLIC lockstep_oracles)
lockstep_tests(lockstep_fuzz)
