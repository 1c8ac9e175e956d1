stemcrown_test(moves sampler_checks stemcrown::commands stemcrown::io stemcrown::traits)
