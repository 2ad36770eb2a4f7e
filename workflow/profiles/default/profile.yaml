# Snakemake finds this through the `profiles` link beside the Snakefile.
rerun-incomplete: true # a killed workflow resumes
nolock: true # the Snakefile takes a lock that a crash cannot leave behind
rerun-triggers: [mtime, params] # the params hold digests of a job's code and of its list of inputs
quiet: [host, reason]
show-failed-logs: true
scheduler: greedy # all jobs are one core wide, so there is nothing to optimise
