stemcrown_test(core stemcrown::priors stemcrown::shifts stemcrown::c)
