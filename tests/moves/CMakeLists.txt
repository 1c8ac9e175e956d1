stemcrown_test(moves sampler_checks stemcrown::analysis)
