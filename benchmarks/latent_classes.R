# Fit poLCA to codes 1, 2, ... and print the seconds and the log likelihood.
# Rscript latent_classes.R TABLE CLASSES STARTS SEED
suppressMessages(library(poLCA))
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
formula <- as.formula(paste0("cbind(", paste(names(table), collapse = ","), ") ~ 1"))
set.seed(as.integer(arguments[4]))
seconds <- system.time(
  fit <- poLCA(formula, table, nclass = as.integer(arguments[2]), nrep = as.integer(arguments[3]),
               verbose = FALSE, calc.se = FALSE)
)[["elapsed"]]
cat(sprintf("%.4f %.8f\n", seconds, fit$llik))
