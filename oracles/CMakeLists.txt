lockstep_part(oracles PUBLIC lockstep_gpu_exec PRIVATE tomlplusplus::tomlplusplus)
lockstep_tests(lockstep_oracles nlohmann_json::nlohmann_json)
