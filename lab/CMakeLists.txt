lockstep_part(lab EXCLUDE cli PUBLIC lockstep_fuzz PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
lockstep_tests(lockstep_lab)
