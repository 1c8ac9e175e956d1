stemcrown_test(mcmc stemcrown::mcmc)
