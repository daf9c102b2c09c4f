# Time BNPmix's samplers. Arguments: a CSV table, mean, mean_precision, dof, scale, the sampler,
# iterations of warm-up and kept, a seed, and a file for the labels. Prints the seconds.
suppressMessages(library(BNPmix))
arguments <- commandArgs(TRUE)
x <- as.matrix(read.csv(arguments[1], header = FALSE))
given <- as.list(setNames(as.numeric(arguments[c(2:5, 7:9)]),
                          c("mean", "kappa", "dof", "scale", "warmup", "kept", "seed")))
d <- ncol(x)
prior <- with(given, if (d == 1) list(m0 = mean, a0 = dof / 2, b0 = scale / 2)
                     else list(m0 = rep(mean, d), n0 = dof, Sigma0 = diag(scale, d)))
prior <- c(prior, list(k0 = given$kappa, strength = 1, discount = 0))
mcmc <- list(niter = given$warmup + given$kept, nburn = given$warmup, method = arguments[6],
             model = "LS", hyper = FALSE, print_message = FALSE)
# A grid of one point keeps density estimation out of the time.
output <- list(out_type = "CLUST", grid = if (d == 1) 0 else matrix(0, 1, d))
set.seed(given$seed)
seconds <- system.time(fit <- PYdensity(if (d == 1) x[, 1] else x, mcmc, prior, output))
writeBin(as.integer(t(fit$clust)), arguments[10])
cat(seconds[["elapsed"]])
