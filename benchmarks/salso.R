# Time salso at its defaults. Arguments: a file of int32 labels, its number of draws, and tasks.
# Prints a line for each task: its seconds, and its result.
suppressMessages(library(salso))
arguments <- commandArgs(TRUE)
labels <- readBin(arguments[1], "integer", file.size(arguments[1]) / 4)
draws <- matrix(labels, nrow = as.integer(arguments[2]), byrow = TRUE)
losses <- list(vi = VI(), binder = binder(), ari = omARI(), nvi = NVI(), id = ID(), nid = NID())

perform <- function(task) {
  switch(task,
    similarity = psm(draws)[1, 2],
    expected_loss = VI(draws, draws[1, ]),
    credible_core = chips(draws, threshold = 0.9, andSALSO = FALSE)$n_items,
    attr(suppressWarnings(salso(draws, losses[[task]])), "info")$expectedLoss
  )
}

set.seed(1)
for (task in arguments[-(1:2)]) {
  seconds <- c()
  while (sum(seconds) < 1 && length(seconds) < 99) {
    start <- Sys.time()
    result <- perform(task)
    seconds <- c(seconds, as.numeric(Sys.time() - start, units = "secs"))
    if (length(seconds) == 1) first <- result
  }
  cat(median(seconds), sprintf("%.17g", first), "\n")
}
