"""What R runs. Each finds its words in `arguments`, and the library's folder in LABSTRAP_LIBRARY."""

WHICH = 'cat("\\nlabstrap-r=", format(getRversion()), " ", normalizePath(R.home()), "\\n", sep = "")\n'

RESTORE = """
library <- Sys.getenv("LABSTRAP_LIBRARY")
tools <- Sys.getenv("LABSTRAP_TOOLS")
repos <- getOption("repos")
if (length(arguments)) repos <- setNames(sub("^[^=]*=", "", arguments), sub("=.*", "", arguments))
options(repos = repos)
dir.create(tools, showWarnings = FALSE, recursive = TRUE)
places <- c(tools, .libPaths())
if (!length(find.package("renv", places, quiet = TRUE))) {
  install.packages("renv", lib = tools)
  if (!length(find.package("renv", places, quiet = TRUE)))
    stop("this R has no renv, and its repositories gave none", call. = FALSE)
}
invisible(loadNamespace("renv", lib.loc = places))
# What the account has installed elsewhere must not pass for a part of the lock.
assign(".lib.loc", c(library, .Library), envir = environment(.libPaths))
tryCatch(
  renv::restore(getwd(), library = library, lockfile = Sys.getenv("LABSTRAP_LOCK"), repos = repos, prompt = FALSE),
  # R would add its own calls, which tell a member nothing.
  error = function(error) { cat("Error:", conditionMessage(error), "\\n"); quit(status = 1) }
)
"""

# With no LABSTRAP_LIBRARY it takes the libraries as it finds them, as in a job.
LOAD = """
if (nzchar(Sys.getenv("LABSTRAP_LIBRARY"))) .libPaths(Sys.getenv("LABSTRAP_LIBRARY"))
for (name in arguments) {
  place <- find.package(name, quiet = TRUE)
  if (length(place))
    cat("\\nlabstrap-place", name, read.dcf(file.path(place, "DESCRIPTION"), "Version"), paste0(place, "\\n"))
}
for (name in arguments) {
  said <- tryCatch({ suppressMessages(loadNamespace(name)); "ok" }, error = conditionMessage)
  cat("\\nlabstrap-loaded ", name, " ", substr(gsub("[[:space:]]+", " ", said), 1, 400), "\\n", sep = "")
}
"""
