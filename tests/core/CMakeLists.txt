stemcrown_test(core stemcrown::shifts stemcrown::c)
