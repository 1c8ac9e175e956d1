stemcrown_test(mcmc stemcrown::mcmc)
stemcrown_look_inside(mcmc_test mcmc)
