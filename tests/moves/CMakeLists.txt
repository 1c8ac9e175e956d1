stemcrown_test(moves sampler_checks stemcrown::commands stemcrown::io stemcrown::traits)
stemcrown_look_inside(moves_test moves)
