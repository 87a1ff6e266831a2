# Fits as an author who uses R would, at R's defaults. Each line of input is a request in JSON, and each line
# of output its answer, which is empty if the fit fails.
library(jsonlite)

summarised <- function(fit, jacobian) {
  table <- unname(coef(summary(fit)))
  stopifnot(nrow(table) == ncol(jacobian))
  list(estimates = table[, 1], errors = table[, 2], jacobian = jacobian, residuals = as.numeric(resid(fit)))
}

tasks <- list(
  nls = function(request) {
    formula <- as.formula(paste("target ~", request$formula))
    fit <- nls(formula, as.data.frame(request$columns), start = request$guess)
    summarised(fit, unname(fit$m$gradient()))
  },
  lm = function(request) {
    summarised(lm(request$targets ~ 0 + request$design), request$design)
  },
  arima = function(request) {
    training <- seq_len(request$training_rows)
    all <- seq_along(request$series)
    later <- all[-training]
    drift <- function(rows) if (request$has_drift) rows
    training_drift <- drift(training)
    fit <- arima(request$series[training], request$order, xreg = training_drift)
    if (request$one_step) {
      whole <- arima(request$series, request$order, xreg = drift(all), fixed = coef(fit), transform.pars = FALSE)
      return(list(forecasts = as.numeric(request$series - resid(whole))[later]))
    }
    list(forecasts = as.numeric(predict(fit, length(later), newxreg = drift(later))$pred))
  }
)

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- fromJSON(line)
  answer <- tryCatch(suppressWarnings(tasks[[request$task]](request)), error = function(e) list())
  cat(toJSON(answer, digits = I(17), na = "null"), "\n")
  flush(stdout())
}
