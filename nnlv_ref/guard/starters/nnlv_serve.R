# The protocol of `nnlv check`, for R. Each entry of `operations` is called with a request's arguments.
nnlv_serve <- function(operations) {
  as_array <- function(x) {
    if (is.character(x)) return(x)
    if (is.list(x) && is.list(x[[1]])) do.call(rbind, lapply(x, as_array)) else as.numeric(unlist(x))
  }
  reply <- function(request) {
    if (is.null(operations[[request$op]])) return(list(unsupported = TRUE, offers = I(names(operations))))
    as_layers <- function(x) lapply(x, as_array)
    as_networks <- if (is.null(request$args$samples)) as_layers else function(x) lapply(x, as_layers)
    layered <- names(request$args) %in% c("weights", "biases")
    args <- Map(function(x, layers) if (layers) as_networks(x) else as_array(x), request$args, layered)
    list(result = do.call(operations[[request$op]], args))
  }
  requests <- file("stdin")
  on.exit(close(requests))
  for (line in readLines(requests)) {
    request <- jsonlite::parse_json(line)
    answer <- tryCatch(
      reply(request),
      nnlv_unsupported = function(condition) list(unsupported = TRUE),
      error = function(condition) list(error = conditionMessage(condition))
    )
    # toJSON keeps only four decimals unless it is told otherwise.
    writeLines(jsonlite::toJSON(c(id = request$id, answer), auto_unbox = TRUE, digits = I(17), na = "null"))
    flush(stdout())
  }
}

decline <- function() stop(errorCondition("declined", class = "nnlv_unsupported"))
